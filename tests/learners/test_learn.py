import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import analysis
from analysis.commands import main
from analysis.learners import (
    LogisticBaseline,
    PrejudiceRemover,
    cv_score,
    fairness_intervals,
    group_rates,
    pair_design,
)

ROLES = ["--target", "hired", "--sensitive", "sex"]
QUICK = ["--method", "pr", "--method", "cv2nb", "--eta", "30"]


@pytest.fixture
def table(applicants, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return applicants[0].assign(hired=applicants[1])


def run(table, *options, **saving):
    table.to_csv("table.csv", index=False, **saving)
    return CliRunner().invoke(main, ["learn", "table.csv", *options], catch_exceptions=False)


def learn(table, *options, **saving):
    result = run(table, *options, "--json", **saving)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def codes(result):
    return {note["code"] for note in result["diagnostics"]}


def test_predictions_are_those_of_scikit_learns_cross_validation(table):
    (result,) = learn(table, *ROLES, *QUICK, "--predictions", "out.csv")["results"]
    out = pd.read_csv("out.csv")
    expected = cross_val_predict(
        PrejudiceRemover(30, sensitive="sex"),
        table.drop(columns="hired"),
        table["hired"],
        cv=PredefinedSplit(out["fold"]),
    )
    assert out["pr eta=30"].tolist() == expected.tolist()
    assert out["row"].tolist() == list(range(2, len(table) + 2))
    assert result["gap_before"] == pytest.approx(cv_score(table["hired"], table["sex"]))
    gap = cv_score(expected, table["sex"], favoured="male")
    assert result["rows"][0]["cv_score"] == pytest.approx(gap)


def test_the_default_run_sweeps_eta_and_does_not_depend_on_the_number_of_jobs(table):
    serial, parallel = (learn(table, *ROLES, "--jobs", jobs) for jobs in "12")
    assert serial == parallel
    gaps = [row["cv_score"] for row in serial["results"][0]["rows"] if row["method"] == "pr"]
    assert gaps[0] > 0.15 > 0.05 > abs(gaps[-1])


def test_the_answer_comes_first_and_the_tables_show_both_sides_of_the_trade(table):
    result, printed = learn(table, *ROLES, *QUICK, "--method", "lr"), run(table, *ROLES).stdout
    (summary,) = result["results"]
    assert result["findings"][0][:60] in printed.splitlines()[0]
    assert f"{summary['gap_before']:.3f}" in result["findings"][0]
    assert max(map(len, printed.splitlines())) <= 100
    baseline = summary["rows"][0]
    assert f"{baseline['equalized_odds']:.3f}" in result["findings"][3]
    for name in ("cv_score_low", "equalized_odds_high", "nmi", "npi", "uei"):
        assert f"{baseline[name]:.3f}" in printed
    assert f"{baseline['groups']['female']['false_positive_rate']:.1%}" in printed


def test_rates_and_intervals_are_those_of_the_held_out_decisions(table):
    (result,) = learn(table, *ROLES, *QUICK, "--predictions", "out.csv")["results"]
    out = pd.read_csv("out.csv")
    for row in result["rows"]:
        decisions = out["actual"], out[row["label"]], out["group"]
        pd.testing.assert_frame_equal(
            pd.DataFrame(row["groups"]).T, group_rates(*decisions), check_names=False
        )
        for name, expected in fairness_intervals(*decisions, favoured="male").iterrows():
            assert [row[name + end] for end in ("", "_low", "_high")] == pytest.approx([*expected])


def test_two_sensitive_columns_are_both_protected(table):
    table = pd.read_csv(Path(__file__).parents[1] / "cases" / "two_sensitive.csv")
    (result,) = learn(table, *ROLES, "--sensitive", "region", *QUICK)["results"]
    assert len(result["rates"]) == 4
    assert result["gaps_before"]["sex"] == pytest.approx(0.43, abs=0.005)
    assert max(result["rows"][0]["gaps"].values()) < 0.05


def test_a_combination_that_stands_once_is_left_out_with_a_note(table):
    table.loc[0:1, ["sex", "region"]] = [["male", "moon"], ["female", "moon"]]
    result = learn(table, *ROLES, "--sensitive", "region", *QUICK)
    assert result["results"][0]["size"] == len(table) - 2
    assert "group_of_one" in codes(result)


def test_blind_and_nonlinear_reach_the_learners(table):
    result = learn(
        table, *ROLES, "--blind", "--nonlinear", "--eta", "1", "--predictions", "out.csv"
    )
    assert [row["method"] for row in result["results"][0]["rows"]] == ["lr", "pr", "uh", "nb"]
    skipped = [note["about"] for note in result["diagnostics"] if note["code"] == "not_run"]
    assert {"method": "parity"} in skipped and {"method": "cv2nb"} in skipped
    out, X = pd.read_csv("out.csv"), table.drop(columns="hired")
    learner = PrejudiceRemover(1, sensitive="sex", blind=True, nonlinear=True)
    expected = cross_val_predict(learner, X, table["hired"], cv=PredefinedSplit(out["fold"]))
    assert out["pr eta=1"].tolist() == expected.tolist()


def repeated(table, name, ids=lambda person: person):
    """Each of 150 people, four times over, with their id in a column."""
    people = table[:150].assign(**{name: [ids(person) for person in range(150)]})
    return people.loc[people.index.repeat(4)]


@pytest.mark.parametrize(
    ("name", "ids", "options"),
    [
        ("participant", str, []),
        ("Worker ID", "w{}".format, []),
        ("subject", str, []),
        ("PROLIFIC_PID", "{:024x}".format, []),
        ("twin_id", str, []),
        ("participant", str, ["--ignore", "participant"]),
        ("who", str, ["--column", "participant=who"]),
    ],
)
def test_a_participant_id_is_split_by_and_not_learnt_from(table, name, ids, options):
    rows = repeated(table, name, ids)
    result = learn(rows, *ROLES, "--method", "lr", *options, "--predictions", "out.csv")
    out = pd.read_csv("out.csv")
    assert "participant_column" in codes(result)
    assert (out.groupby("participant")["fold"].nunique() == 1).all()
    X, folds = rows.drop(columns=[name, "hired"]), PredefinedSplit(out["fold"])
    expected = cross_val_predict(LogisticBaseline(sensitive="sex"), X, rows["hired"], cv=folds)
    assert out["lr"].tolist() == expected.tolist()
    (row,) = result["results"][0]["rows"]
    error = np.sqrt(row["accuracy"] * (1 - row["accuracy"]) / 150)
    assert row["accuracy_high"] - row["accuracy"] == pytest.approx(1.96 * error, rel=0.03)


@pytest.mark.parametrize(
    ("name", "ids", "options", "noted"),
    [
        ("worker", lambda person: person % 2, [], {"perhaps_participant"}),
        ("shop_id", lambda person: person % 15, [], {"perhaps_participant"}),
        ("paid", lambda person: person % 15, [], set()),
        ("participant", str, ["--column", "participant="], set()),
    ],
)
def test_a_column_that_only_resembles_one_stays_a_feature(table, name, ids, options, noted):
    result = learn(repeated(table, name, ids), *ROLES, "--method", "lr", *options)
    assert (result["results"][0]["split_by"], codes(result)) == ("row", noted)


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.svg", b"<?xml")]
)
def test_the_plot_is_written_in_the_format_of_its_name(table, tmp_path, name, start):
    learn(table, *ROLES, *QUICK, "--plot", name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_table_as_people_save_it_gives_the_clean_result(table):
    clean = learn(table, *ROLES, *QUICK)["results"]
    untidy = table.assign(
        sex=table["sex"].mask(table.index % 9 == 0, " " + table["sex"].str.upper()),
        name=[f"person {number}" for number in table.index],
        blank="",
    ).rename(columns={"hired": "Hired "})
    result = learn(untidy, *ROLES, *QUICK, sep=";", decimal=",", encoding="utf-16")
    assert result["results"] == clean
    assert "Left out the column name" in " ".join(result["notes"])


def test_missing_values_are_counted_or_learnt_from(table):
    table.loc[:9, "hired"] = None
    table["salary"] = table["salary"].mask(table["hired"] == "no")
    result = learn(table, *ROLES, "--method", "lr")
    assert "Left out 10 of 900 rows, which have no hired." in result["notes"]
    assert result["results"][0]["rows"][0]["accuracy"] == 1


@pytest.mark.parametrize("cell", ["#DIV/0!", "about 5000", "inf"])
def test_a_stray_word_among_numbers_is_refused_by_row(table, cell):
    result = run(
        table.assign(salary=table["salary"].astype(str).mask(table.index == 3, cell)), *ROLES
    )
    assert result.exit_code == 2
    assert f"'salary' holds numbers, but row 5 has '{cell}'" in result.stderr


@pytest.mark.parametrize("shown", ["({})", "{}-"])
def test_negative_numbers_as_accountants_write_them_are_not_taken_for_text(table, shown):
    salary = table["salary"].astype(str)
    result = run(
        table.assign(salary=salary.mask(table.index % 2 == 1, salary.map(shown.format))), *ROLES
    )
    assert "'salary' holds numbers, but row 3" in result.stderr


def test_methods_that_cannot_run_are_named_and_the_rest_reported(table):
    result = learn(table, "--target", "hired", "--sensitive", "region", "--eta", "2")
    assert [row["method"] for row in result["results"][0]["rows"]] == [
        "lr", "lrns", "pr", "parity", "nb", "nbns",
    ]  # fmt: skip
    assert "cv2nb was not run: it needs two groups, and there are 3." in result["notes"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Give both --target and --sensitive"),
        (["--target", "pay", "--sensitive", "sex"], "no column 'pay'"),
        (["--target", "region", "--sensitive", "sex"], "must have two values"),
        (["--target", "hired", "--sensitive", "salary"], "2 to 100 groups"),
        (["--target", "sex", "--sensitive", "sex"], "different columns"),
        ([*ROLES, "--method", "uh", "--eta", "2"], "degenerate"),
        ([*ROLES, "--sensitive", "SEX"], "different columns"),
        ([*ROLES, "--item", "fig"], "not both"),
        ([*ROLES, "--column", "left=sex"], "only --column participant"),
        ([*ROLES, "--blind", "--method", "parity"], "cannot be blind"),
        ([*ROLES, "--eta", "inf"], "finite"),
        ([*ROLES, "--predictions", "table.csv"], "would be overwritten"),
        ([*ROLES, "--plot", "plot.doc"], ".png, .svg or .pdf"),
    ],
)
def test_a_mistake_gets_one_message(table, options, message):
    result = run(table, *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_response_table_needs_no_options_and_splits_by_participant(table):
    responses = analysis.simulate(scale=0.2)
    results = learn(responses, "--predictions", "out.csv")["results"]
    assert [result["procedure"] for result in results] == ["random", "fixed", "bandwagon"]
    assert (pd.read_csv("out.csv").groupby("participant")["fold"].nunique() == 1).all()
    badged = responses.dropna(subset="emphasized")
    effect = 2 * np.mean(badged["chosen"] == badged["emphasized"]) - 1
    assert results[2]["gap_before"] == pytest.approx(effect)
    gaps = {row["label"]: row["cv_score"] for row in results[2]["rows"]}
    assert gaps["lr"] > effect > 0.1 > abs(gaps["pr eta=100"])


def test_comparisons_are_learnt_from_as_the_public_design_has_them(table):
    responses = analysis.simulate(arms={"per_question": 30})
    learn(responses, *QUICK, "--predictions", "out.csv")
    out, design = pd.read_csv("out.csv"), pair_design(responses)
    learner, folds = PrejudiceRemover(sensitive="cue"), PredefinedSplit(out["fold"])
    expected = cross_val_predict(learner, design.X, design.y, cv=folds, method="predict_proba")
    np.testing.assert_allclose(out["pr eta=30 probability"], expected[:, 1], atol=1e-5)


def test_without_participants_a_comparison_and_its_mirror_image_share_a_fold(table):
    responses = analysis.simulate(arms={"per_question": 1}, questions=400)
    learn(responses.drop(columns="participant"), *QUICK, "--predictions", "out.csv")
    out = pd.read_csv("out.csv")
    assert out["fold"].nunique() == 5
    assert (out.groupby("trial")["fold"].nunique() == 1).all()


def test_a_fit_that_breaks_down_does_not_cost_the_rest_of_the_sweep(table):
    table["salary"] *= 1000
    result = learn(table, *ROLES, "--method", "pr", "--method", "uh", "--eta", "0.9")
    assert [row["method"] for row in result["results"][0]["rows"]] == ["pr"]
    assert any(note.startswith("uh eta=0.9 was left out") for note in result["notes"])


@pytest.mark.parametrize("shown", ["${:,.0f}", "{:.0f} €", "{:.0f}%"])
def test_numbers_saved_with_their_unit_give_the_clean_result(table, shown):
    table["salary"] *= 100
    formatted = table.assign(salary=table["salary"].map(shown.format))
    assert learn(formatted, *ROLES, *QUICK) == learn(table, *ROLES, *QUICK)


def test_words_for_yes_and_no_are_two_classes(table):
    other = table["hired"].map({"yes": "TRUE", "no": "0"})
    mixed = table.assign(hired=table["hired"].mask(table.index % 5 == 0, other))
    assert learn(mixed, *ROLES, *QUICK)["results"] == learn(table, *ROLES, *QUICK)["results"]


def test_na_is_missing_as_r_writes_it_but_a_group_beside_other_codes(table):
    table.loc[:9, "hired"] = table.loc[10:19, "sex"] = None
    assert learn(table, *ROLES, *QUICK, na_rep="NA") == learn(table, *ROLES, *QUICK)
    regions = table.assign(sex=table["sex"].map({"male": "NA", "female": "EU"}))
    assert list(learn(regions, *ROLES, *QUICK)["results"][0]["rates"]) == ["EU", "NA"]


@pytest.mark.parametrize(("name", "step"), [("number", 1), ("ApplicantID", 7)])
def test_a_row_number_cannot_give_away_a_sorted_target(table, name, step):
    table = table.sort_values("hired")
    result = learn(table.assign(**{name: step * np.arange(len(table))}), *ROLES, *QUICK)
    assert result["results"] == learn(table, *ROLES, *QUICK)["results"]
    assert f"Left out the column {name}" in result["notes"][0]


def test_the_papers_design_is_told_in_35_lines_and_details_tell_the_rest(table):
    responses = analysis.simulate(scale=0.1)
    brief, full = (run(responses, *details).stdout.splitlines() for details in ([], ["--details"]))
    assert "bandwagon" in brief[0]
    assert len(brief) <= 35 < len(full)
    assert max(map(len, brief + full)) <= 100


def test_counts_are_learnt_from_as_single_answers(table):
    responses = analysis.simulate(analysis.Crowd(items=4), arms={"random": 10})
    counts = responses[["left", "right", "chosen"]].astype(str).value_counts().reset_index()
    options = ["--method", "lr", "--column", "count=count"]
    (result,) = learn(counts, *options, "--predictions", "out.csv")["results"]
    assert result["size"] == 2 * counts["count"].sum()
    assert np.ptp(pd.read_csv("out.csv")["fold"].value_counts()) <= 2


def test_one_judges_answers_are_split_by_context(table):
    responses = analysis.simulate(arms={"random": 10}).rename(columns={"participant": "context"})
    (result,) = learn(responses, "--method", "lr", "--predictions", "out.csv")["results"]
    assert result["split_by"] == "context"
    assert (pd.read_csv("out.csv").groupby("context")["fold"].nunique() == 1).all()


def test_a_pilot_of_three_people_gets_three_folds(table):
    (result,) = learn(analysis.simulate(arms={"random": 3}), *QUICK)["results"]
    assert result["folds"] == 3
