import base64
import hashlib
import re
import shutil
from html import unescape
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from PIL import ExifTags, Image

import analysis
from analysis.commands import main
from analysis.output.latex import to_latex
from analysis.output.style import figure_style, one_warning_about_fonts, save_figure
from analysis.output.table import MOST_ROWS, Table
from analysis.report.panels import NARROW, name_labels
from tests.effects.studies import with_cue

# A figure that lacks a glyph, or whose layout collapsed, only warns.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NAMES = ["トロ", "<script>alert(1)</script>", "$5 or $10_\\x", "=1+1", "007", "[50%] & more\x01"]
CHARTS = ["effects", "item-effects", "ranking", "matrices", "distances"]
CHARTS += ["paper-figure-3", "paper-figure-4"]


def text_of(html):
    return " ".join(unescape(re.sub(r"<style>.*</style>|<[^>]+>", " ", html, flags=re.S)).split())


def figures_of(html):
    """The text in each figure, by its title."""
    return {
        unescape(title): "\n".join(ElementTree.fromstring(base64.b64decode(svg)).itertext())
        for title, svg in re.findall(r'alt="Chart: (.*?)" src="data:[^,]*,(.*?)"', html)
    }


def report_on(responses, folder, methods=("raw", "model")):
    stability = analysis.assess_stability(responses, methods, resamples=100)
    analysis.write_report(responses, folder / "report.html", stability=stability)
    html = (folder / "report.html").read_text(encoding="utf-8")
    assert not re.search(r"\b(nan|None|inf)\b|<NA>", text_of(html))
    return html


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A folder with a small study whose items have awkward names, its report and its exports."""
    folder = tmp_path_factory.mktemp("private")
    table = analysis.simulate(analysis.Crowd(items=6), scale=0.2, questions=15, names=NAMES)
    table.loc[table.participant == table.participant.iloc[0], "passed_attention"] = False
    analysis.write_table(table.rename(columns={"participant": "worker"}), folder / "answers.csv")
    responses = analysis.read_responses(folder / "answers.csv")
    stability = analysis.assess_stability(responses, ["raw", "model"], resamples=100, seed=7)
    analysis.write_report(
        responses, folder / "report.html", stability=stability, export=folder / "parts"
    )
    return folder, responses, stability, (folder / "report.html").read_text(encoding="utf-8")


def test_the_page_has_the_estimators_numbers_with_the_findings_first(study):
    _, responses, stability, html = study
    text = text_of(html)
    effects = analysis.estimate_effects(responses).set_index(["procedure", "cue"])
    badge = effects.loc["bandwagon", "bandwagon"]
    finding = text.index(f"{100 * badge.estimate:+.1f} points")
    assert finding < text.index(f"bandwagon badge {100 * badge.estimate:+.1f}")
    paper = text[text.index("Table 1") :]
    assert "random random 23 " in paper  # a fifth of 120, less the one who failed the checks
    assert f"bandwagon badge {badge.comparisons:,} {badge.pooled:.4f}" in paper
    assert "Of 108 participants in the data, 1 did not pass the attention checks" in paper
    for row in stability.distances.itertuples():
        assert (
            " ".join(
                f"{100 * size:.1f}" for size in (row.distance, row.distance_high, row.noise_floor)
            )
            in text
        )


def test_the_page_says_where_it_came_from_but_not_from_which_folder(study):
    folder, *_, html = study
    assert hashlib.sha256((folder / "answers.csv").read_bytes()).hexdigest() in html
    assert re.search(r"Seed 7 Version pairbias \d", text_of(html))
    assert "Simulated data" in html
    assert folder.name not in html


def test_names_stay_text_in_the_page_and_its_figures(study):
    html = study[-1]
    assert "<script" not in html
    assert NAMES[1] in text_of(html)
    figures = figures_of(html)
    assert len(figures) == len(CHARTS)
    for name in NAMES[:5]:
        assert name in figures["The ranking without the cues"]


def test_figures_and_tables_are_exported_and_labelled_as_simulated(study):
    folder, responses, stability, _ = study
    for name in CHARTS:
        assert (folder / f"parts/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (folder / f"parts/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert "Simulated data" in (folder / f"parts/{name}.svg").read_text(encoding="utf-8")
    assert b"IPAexGothic" in (folder / "parts/ranking.pdf").read_bytes()
    exported = pd.read_csv(folder / "parts/effects.csv")
    assert list(exported.estimate) == pytest.approx(analysis.estimate_effects(responses).estimate)
    assert exported.simulated.all()
    pairs = analysis.read_table(folder / "parts/matrices.csv", numbers=True)
    assert len(pairs) == 3 * 15
    for row in pairs.itertuples():
        matrix = stability.debiased["model"].matrices[row.procedure]
        assert row.chance == pytest.approx(matrix.loc[row.item, row.against])
    assert "'=1+1" in (folder / "parts/ranking.csv").read_text(encoding="utf-8")
    assert set(analysis.read_table(folder / "parts/ranking.csv")["item"]) == set(NAMES)
    latex = (folder / "parts/ranking.tex").read_text(encoding="utf-8")
    assert r"\$5 or \$10\_\textbackslash{}x" in latex
    assert r"{[}50\%] \& more" in latex
    assert "(simulated data)" in latex


def test_the_same_input_gives_the_same_page_and_leaves_matplotlib_alone(study, tmp_path):
    _, responses, stability, html = study
    with mpl.rc_context({"font.size": 30}):
        analysis.write_report(responses, tmp_path / "again.html", stability=stability)
        assert mpl.rcParams["font.size"] == 30
    assert (tmp_path / "again.html").read_text(encoding="utf-8") == html


def test_the_input_is_never_overwritten(study):
    folder, responses, stability, _ = study
    with pytest.raises(analysis.InputError, match="would be overwritten"):
        analysis.write_report(responses, folder / "answers.csv", stability=stability)


def test_a_result_for_another_table_is_refused(study, tmp_path):
    _, responses, stability, _ = study
    fewer = responses[responses.procedure != "fixed"]
    with pytest.raises(analysis.InputError, match="another table"):
        analysis.write_report(fewer, tmp_path / "report.html", stability=stability)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_page_is_offline_accessible_and_fits_a_phone(study):
    from axe_playwright_python.sync_playwright import Axe
    from playwright.sync_api import sync_playwright

    address, requested = (study[0] / "report.html").as_uri(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 360, "height": 700})
        page.on("request", lambda request: requested.append(request.url))
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == len(CHARTS)
        assert all(300 < width < 400 for width in widths)
        assert Axe().run(page).response["violations"] == []
    assert [url for url in requested if not url.startswith("data:")] == [address]


def test_one_arm_gives_the_cause_and_no_effect(tmp_path):
    html = report_on(analysis.simulate(arms={"popular_left": 30}), tmp_path)
    findings = text_of(html[: html.index('id="effects"')])
    assert "cannot be separated" in findings
    assert "The effect of each cue" not in figures_of(html)


def test_a_single_answer_still_gives_a_report(tmp_path):
    responses = pd.DataFrame({"left": ["x"], "right": ["y"], "chosen": ["x"]})
    analysis.write_report(responses, tmp_path / "new/report.html")
    text = text_of((tmp_path / "new/report.html").read_text(encoding="utf-8"))
    assert "could not be estimated" in text
    assert "a table in memory SHA-256" in text


def test_an_arm_coded_backwards_is_the_first_thing_said(tmp_path):
    responses = analysis.simulate(analysis.Crowd(badge_effect=0), backwards="unpopular_emphasized")
    text = text_of(report_on(responses, tmp_path, ["stratified"]))
    assert text.index("backwards") < text.index("Did the display sway")
    assert "the debiased estimates differ" in text


def test_hundreds_of_items_are_drawn_without_names_and_listed_in_part(tmp_path):
    responses = analysis.simulate(analysis.Crowd(items=320), arms={"random": 300})
    html = report_on(responses, tmp_path, ["model"])
    assert "320 items, most preferred first" in figures_of(html)["The ranking without the cues"]
    assert f"{MOST_ROWS} of 320 rows are shown" in html


def test_long_names_stay_distinct_when_they_are_cut():
    names = [f"A long description, number {n}, of an idea that somebody typed in" for n in (1, 2)]
    first, second = name_labels(names, NARROW, lines=1)
    assert first != second
    assert len(first) < 20
    assert name_labels(names[:1], NARROW, lines=2) == ["A long\ndescription,…"]


def test_a_long_latex_table_breaks_across_pages():
    data = pd.DataFrame({"procedure": ["a_b"] * 50})
    table = Table("long", "Long", "", data, {"Procedure": lambda row: row["procedure"]}, {})
    latex = to_latex(table, simulated=False)
    assert r"\begin{longtable}{l}" in latex
    assert latex.count(r"a\_b \\") == 50


def test_an_item_that_never_loses_has_first_place(cases, tmp_path):
    text = text_of(report_on(analysis.read_responses(cases / "unbeaten.csv"), tmp_path, ["model"]))
    assert "first place goes to 'plum'" in text


def test_a_filtered_table_does_not_carry_the_files_checksum(study, tmp_path):
    folder, responses, *_ = study
    html = report_on(responses[responses["procedure"] == "random"], tmp_path, ["raw"])
    assert hashlib.sha256((folder / "answers.csv").read_bytes()).hexdigest() not in html


def test_an_arms_name_does_not_cut_a_verdict_short():
    responses = analysis.simulate(analysis.Crowd(badge_effect=0), backwards="unpopular_emphasized")
    responses["arm"] = responses["arm"].cat.rename_categories(
        {"unpopular_emphasized": "B: unpopular"}
    )
    stability = analysis.assess_stability(responses, "raw", resamples=100)
    assert "'B: unpopular'" in stability.distances["verdict"].iloc[-1]
    assert stability.distances["verdict"].iloc[-1].endswith("looks coded backwards.")


def test_a_made_up_cue_labels_pictures_flow_and_a_questionnaire_all_reach_the_page(tmp_path):
    responses = with_cue("glow", {"dim": 0.3, "bright": 1.0}, seed=0, people=40)
    person = responses["participant"]
    responses = responses.assign(
        pets=np.where(person % 2, "cat|dog", np.where(person, "cat", "cat|secret")),
        diary="secret " + person.astype(str),
    )
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "a private name"
    Image.new("RGB", (900, 600), "red").save(tmp_path / "photo.jpg", exif=exif)
    analysis.write_report(
        responses,
        tmp_path / "report.html",
        stability=analysis.assess_stability(responses, "model", resamples=100),
        labels={"m0": "Blue mug"},
        pictures={"m0": tmp_path / "photo.jpg"},
        flow={"consented": 45, "withdrew": 2, "left before answering": 3},
        questionnaire=["pets", "diary"],
    )
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    text, figures = text_of(html), figures_of(html)
    assert "Glow 'bright'" in figures["The effect of each cue"]
    assert "Blue mug" in figures["The ranking without the cues"]
    assert "Of 45 participants who consented, 2 withdrew and 3 left before answering" in text
    assert "cat 100%, dog 50%, and 1 rarer answer" in text
    assert not re.search("secret|bandwagon", text)
    (picture,) = re.findall(r"image/webp;base64,(.*?)\"", html)
    assert b"a private name" not in base64.b64decode(picture)


def test_the_report_on_public_files_claims_only_what_they_record(real_data, tmp_path):
    files = sorted(map(str, real_data.glob("llmfao/*comparisons.csv")))
    report = tmp_path / "report.html"
    arguments = ["stability", *files, "--method", "model", "--resamples", "100", "--report", report]
    result = CliRunner().invoke(main, arguments)
    text = text_of(report.read_text(encoding="utf-8"))
    assert "clustered on participants and contexts in crowd-comparisons" in text
    assert "not recorded" in text
    assert "8,931 39%" in text
    assert not re.search("did not pass|bandwagon|all:|shift in taste", text + result.output)


def test_characters_that_the_fonts_lack_get_one_warning(tmp_path):
    figure = Figure(figsize=(1, 1))
    with figure_style():
        figure.text(0, 0, "한국어")
    with pytest.warns(UserWarning, match="SVG") as caught, one_warning_about_fonts():
        for name in ("a.pdf", "a.png"):
            save_figure(figure, tmp_path / name)
    assert len(caught) == 1
