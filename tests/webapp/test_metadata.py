"""What a picture or clip says about itself reaches no participant, and what it shows is kept."""

import base64
import io
import re

import av
import pytest
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from webapp.design.clips import CLIP_TYPES, clip_without_tags, why_unplayable
from webapp.design.metadata import picture_without_metadata
from webapp.design.pictures import aspect_ratio, is_picture

SECRET = b"Kiyomizu"


def photo(kind, orientation=1, **options):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif.get_ifd(ExifTags.IFD.GPSInfo).update({1: "N", 2: (34.0, 59.0, 41.0), 27: SECRET})
    text = PngImagePlugin.PngInfo()
    text.add_text("Title", SECRET.decode())
    notes = {"exif": exif, "xmp": b"<x>%b</x>" % SECRET, "comment": SECRET, "pnginfo": text}
    content = io.BytesIO()
    Image.radial_gradient("L").resize((60, 40)).convert("RGB").save(
        content, kind, **notes, **options
    )
    assert SECRET in content.getvalue()
    return content.getvalue()


def drawn(content):
    picture = ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("RGB")
    return picture.size, picture.tobytes()


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("JPEG", {"orientation": 6}),
        ("JPEG", {"progressive": True, "restart_marker_blocks": 1}),
        ("PNG", {"orientation": 8}),
        ("WEBP", {}),
        ("GIF", {}),
        ("AVIF", {"orientation": 6}),
    ],
)
def test_picture_added_by_hand_is_served_without_its_place(
    kind, options, make_app, write_study, join, tmp_path
):
    original = photo(kind, **options) + SECRET * (kind in ("JPEG", "PNG"))
    file = tmp_path / f"temple.{kind.lower()}"
    file.write_bytes(original)
    items = [{"id": name, "label": name, "picture": file.name} for name in "ab"]
    person = join(make_app(write_study(items=items)))
    served = person.call(person.session["plan"][0]["options"][0]["url"]).data

    assert SECRET not in served
    assert ExifTags.IFD.GPSInfo not in Image.open(io.BytesIO(served)).getexif()
    (width, height), pixels = drawn(served)
    assert (width, height) == drawn(original)[0]
    assert pixels == drawn(original)[1] or kind == "AVIF"
    assert aspect_ratio(file) == pytest.approx(width / height)


def test_drawing_loses_its_title_its_editors_notes_and_those_of_a_photo_in_it(tmp_path):
    name, inside = SECRET.decode(), base64.b64encode(photo("JPEG")).decode()
    file = tmp_path / "drawing.svg"
    file.write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" xmlns:e="http://editor.example" e:doc="{name}" '
        f'viewBox="0 0 30 10" width="100%"><!-- {name} --><title>{name}</title><e:view a="{name}"/>'
        f"<text><desc>{name}</desc>Kept</text>"
        f'<image href="data:image/jpeg;base64,{inside}"/></svg>'
    )
    served = picture_without_metadata(file.read_bytes())
    assert SECRET not in served + base64.b64decode(re.search(rb'base64,(.*?)"', served)[1])
    assert b"<text>Kept</text>" in served
    assert (is_picture(file), aspect_ratio(file)) == (True, 3)


@pytest.mark.parametrize("text", ["<svg><rect/></svg>", '<svg xmlns="http://www.w3.org/2000/svg">'])
def test_drawing_that_a_browser_would_not_show_is_no_picture(text, tmp_path):
    (tmp_path / "drawing.svg").write_text(text)
    assert not is_picture(tmp_path / "drawing.svg")


@pytest.mark.parametrize("suffix", CLIP_TYPES)
def test_clip_loses_its_tags_and_nothing_else(suffix, write_clip, tmp_path):
    def played(content):
        with av.open(io.BytesIO(content)) as clip:
            return b"".join(frame.to_ndarray().tobytes() for frame in clip.decode(clip.streams[0]))

    file = write_clip(tmp_path / f"clip{suffix}", title=SECRET.decode())
    served = clip_without_tags(file.read_bytes(), suffix)
    assert why_unplayable(file) is None
    assert SECRET in file.read_bytes()
    assert SECRET not in served
    assert played(served) == played(file.read_bytes())


def test_clip_that_browsers_cannot_play_is_named(write_clip, tmp_path):
    assert "mpeg4" in why_unplayable(write_clip(tmp_path / "old.mp4", codec="mpeg4"))
    (tmp_path / "empty.wav").write_bytes(b"RIFF")
    assert "damaged" in why_unplayable(tmp_path / "empty.wav")
    assert "not a .mp3" in why_unplayable(write_clip(tmp_path / "a.wav").rename(tmp_path / "a.mp3"))
