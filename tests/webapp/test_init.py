import unicodedata

import pytest
from PIL import ExifTags, Image, ImageFile
from pillow_heif import register_heif_opener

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
