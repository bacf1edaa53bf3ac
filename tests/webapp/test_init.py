import json
import unicodedata

import pytest
from PIL import ExifTags, Image, ImageFile
from pillow_heif import register_heif_opener

from webapp.commands.init import EXAMPLES
from webapp.design.loading import load_study


@pytest.mark.parametrize("language", ["en", "ja"])
def test_the_template_is_a_valid_study_with_a_badge_per_question(webapp, language):
    assert webapp("init", "My Café", "--language", language).exit_code == 0
    assert "my-cafe is ready" in webapp("check", "My Café").stdout
    arm = load_study("My Café").study.arms[-1]
    assert (arm.cues["bandwagon"].on, arm.sides, arm.cues["bandwagon"].absent_share) == (
        "random",
        "random",
        0.33,
    )


@pytest.mark.parametrize("preset", ["prolific", "sona"])
def test_the_templates_recruiters_work_once_uncommented(webapp, tmp_path, preset):
    webapp("init", "s")
    file = tmp_path / "s" / "study.toml"
    before, start, after = file.read_text().partition(f'# preset = "{preset}"')
    block, gap, rest = (start + after).partition("\n\n")
    file.write_text(before + block.replace("# ", "") + gap + rest)
    assert load_study(file).study.recruiter.preset == preset


def test_a_study_is_never_overwritten(webapp, tmp_path):
    webapp("init", "s")
    (tmp_path / "s" / "study.toml").write_text("mine")
    assert webapp("init", "s").exit_code == 2
    assert (tmp_path / "s" / "study.toml").read_text() == "mine"


def test_pictures_as_people_have_them_become_small_upright_and_anonymous(webapp, tmp_path):
    folder = tmp_path / "photos"
    (folder / "more").mkdir(parents=True)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.Artist] = "A Name"
    register_heif_opener()
    Image.new("RGB", (2400, 1200), "red").save(folder / "IMG 10.JPG", exif=exif)
    Image.new("RGB", (64, 64), "red").save(folder / "IMG 2.heic")
    Image.new("CMYK", (40, 40)).save(folder / "IMG 2.tif")
    Image.new("I;16", (40, 40), 32896).save(folder / "more" / "grey.png")
    Image.new("RGBA", (40, 40)).save(folder / unicodedata.normalize("NFD", "マグロ.png"))
    for clutter in ".DS_Store", "._IMG 10.JPG", "Thumbs.db", "notes.txt":
        (folder / clutter).write_text("x")

    result = webapp("init", "s", "--pictures", folder)
    assert "left out: notes.txt." in result.stderr
    files = {item.id: tmp_path / "s" / item.picture for item in load_study("s").study.items}
    assert list(files) == ["IMG 2", "IMG 2-2", "IMG 10", "more grey", "マグロ"]
    assert b"A Name" not in files["IMG 10"].read_bytes()
    pictures = {name: Image.open(file).convert("RGBA") for name, file in files.items()}
    assert pictures["IMG 10"].size == (450, 900)
    assert pictures["more grey"].getpixel((0, 0)) == pytest.approx((128, 128, 128, 255), abs=2)
    assert pictures["マグロ"].getpixel((0, 0))[3] == 0


def test_a_folder_of_pictures_can_become_the_study_itself(webapp, tmp_path):
    for name in "ab":
        Image.new("RGB", (9, 9)).save(tmp_path / f"{name}.png")
    (tmp_path / "c.jpg").write_bytes(b"")
    assert "cannot be read as pictures: c.jpg" in webapp("init", ".").stderr
    (tmp_path / "c.jpg").unlink()
    webapp("init", ".")
    assert [item.id for item in load_study(".").study.items] == ["a", "b"]


def test_texts_arrive_unchanged(webapp, tmp_path):
    texts = ['Say "hi", \\ {{ 1 }} <b>', "寿司", "long " * 30 + "one", "long " * 30 + "two"]
    lines = ["", *texts, " ", f" {texts[0]} "]
    (tmp_path / "texts.txt").write_text("\r\n".join(lines), encoding="utf-16", newline="")
    assert "Repeated texts left out: 1" in webapp("init", "s", "--texts", "texts.txt").stderr
    assert [item.label["en"] for item in load_study("s").study.items] == texts


def test_a_table_of_texts_must_have_one_column(webapp, tmp_path):
    (tmp_path / "two.csv").write_text("1,apple\n2,pear\n")
    assert "2 columns" in webapp("init", "s", "--texts", "two.csv").stderr
    (tmp_path / "one.csv").write_text('"red, ripe apple",\npear,\n')
    webapp("init", "s", "--texts", "one.csv")
    assert [item.id for item in load_study("s").study.items] == ["red, ripe apple", "pear"]


@pytest.mark.parametrize(
    ("name", "content"), [("list.rtf", b"{\\rtf1\napple\\\npear}"), ("list", b"PK\3\4\0\0a\nb")]
)
def test_a_word_processors_file_is_not_taken_for_a_list(webapp, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert "not plain text" in webapp("init", "s", "--texts", name).stderr


@pytest.mark.parametrize("side", [13_000, 15_000])
def test_a_small_file_of_very_many_pixels_is_refused_before_it_is_decoded(
    webapp, tmp_path, monkeypatch, side
):
    for name in "ab":
        Image.new("1", (side, side)).save(tmp_path / f"{name}.png", compress_level=1)
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda _: pytest.fail("It was decoded."))
    result = webapp("init", ".")
    assert (result.exit_code, "a.png has over 64 megapixels" in result.stderr) == (2, True)


@pytest.mark.parametrize("name", ["texts.txt", "texts.csv"])
def test_texts_keep_their_paragraphs_and_get_ids_that_differ_at_once(webapp, tmp_path, name):
    opening = "The same long opening, which goes on for more than sixty characters in all."
    texts = [f"{opening}\n\nThe {ending} ending.\n  Indented." for ending in ("first", "second")]
    content = "\n---\n".join(texts) if name == "texts.txt" else '"{}"\n"{}"\n'.format(*texts)
    (tmp_path / name).write_text(content, newline="\r\n")
    webapp("init", "s", "--texts", name)
    assert [(item.id, item.label["en"]) for item in load_study("s").study.items] == [
        ("1 The same long opening", texts[0]),
        ("2 The same long opening", texts[1]),
    ]


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_is_ready_as_it_comes(webapp, name):
    assert webapp("init", "mine", "--example", name).exit_code == 0
    hosted = load_study("mine")
    assert (hosted.study.name, hosted.notes) == (name, [])
    assert webapp("init", "mine", "--example", name).exit_code == 2


def shown(hosted):
    """By context: the prompt's texts, and each item's text or file content."""
    return {
        name: (
            [part.text or part.medium for part in context.prompt],
            {item: one.text or one.medium for item, one in context.stimuli.items()},
        )
        for name, context in hosted.stimuli.contexts.items()
    }


@pytest.mark.parametrize("language", ["en", "ja"])
def test_prompts_written_out_become_contexts_and_answers_arrive_unchanged(
    webapp, tmp_path, language
):
    long = "Explain, in words that a child could follow, " * 3
    texts = ["- a\n- b", '=1+1, "quoted"; 寿司', "'tis\tso\n\n    code", "007"]
    keys = [(prompt, model) for prompt in (long + "rain.", long + "snow.") for model in "xy"]
    rows = [
        {"Prompt": prompt, "Model": model, "Response": text, "seconds": 3}
        for (prompt, model), text in zip(keys, texts, strict=True)
    ]
    (tmp_path / "runs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert webapp("init", "s", "--stimuli", "runs.jsonl", "--language", language).exit_code == 0
    hosted = load_study("s")
    assert list(shown(hosted).values()) == [
        ([long + "rain."], {"x": texts[0], "y": texts[1]}),
        ([long + "snow."], {"x": texts[2], "y": texts[3]}),
    ]
    assert hosted.notes == []


def test_folders_of_texts_pictures_and_clips_become_contexts(webapp, tmp_path, write_clip):
    for folder in ("greeting", "harbour"):
        (tmp_path / "set" / folder).mkdir(parents=True)
    (tmp_path / "set/greeting/prompt.txt").write_text("Good morning")
    (tmp_path / "set/greeting/log.json").write_text("{}")
    for name, pitch in [("old", 300), ("new", 500)]:
        write_clip(tmp_path / f"set/greeting/{name}.wav", pitch)
    for name, colour in [("prompt.png", "red"), ("old.png", "blue"), ("NEW.tif", "green")]:
        Image.new("RGB", (1200, 9), colour).save(tmp_path / "set/harbour" / name)
    assert "log.json" in webapp("init", "s", "--stimuli", "set").stderr
    hosted = load_study("s")
    assert shown(hosted) == {
        "greeting": (["Good morning"], {"new": "audio", "old": "audio"}),
        "harbour": (["picture"], {"new": "picture", "old": "picture"}),
    }
    copy = hosted.stimuli.contexts["harbour"].stimuli["old"].path
    assert copy.read_bytes() == (tmp_path / "set/harbour/old.png").read_bytes()


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ("who,content\na,x\nb,y", [], "--column item=NAME"),
        ("item,content\na,x\nb,y", ["--column", "context=topic"], "no column 'topic'"),
        ("item,content\na,x\nb,y", ["--column", "colour=item"], "no role"),
        ("item,content\na,x\nb,y", ["--column", "item"], "ROLE=NAME"),
        ("n,item,content\n1,a,x\n1,b,y\n2,a,z", [], "--column context=NAME"),
        ("context,item,content\n1,a,x\n2,b,y", [], "has two items"),
        ("context,item,content\n1,a,x\n1,,y", [], "Row 3"),
        ("context,prompt,item,content\n1,p,a,x\n1,q,b,y", [], "several prompts"),
        ("item,file\na,a.png\nb,b.png", [], "a.png does not exist"),
    ],
)
def test_a_table_that_leaves_it_unclear_what_to_show_writes_nothing(
    webapp, tmp_path, table, options, cause
):
    (tmp_path / "table.csv").write_text(table)
    result = webapp("init", "s", "--stimuli", "table.csv", *options)
    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "s").exists()


def test_real_answers_of_language_models_become_a_study_whole(webapp, real_data):
    source = real_data / "llmfao" / "results.jsonl"
    roles = ["context=prompt", "item=name", "content=result"]
    webapp("init", "s", "--stimuli", source, *(f"--column={role}" for role in roles))
    rows = map(json.loads, source.read_text("utf-8").splitlines())
    assert {
        (name, item): stimulus.text
        for name, context in load_study("s").stimuli.contexts.items()
        for item, stimulus in context.stimuli.items()
    } == {
        (str(row["prompt"]), row["name"]): (row["result"] or "").strip().replace("\r\n", "\n")
        for row in rows
    }
