"""Pictures: which a study may show, and turning those that people have into such."""

import io
import re
import threading
import warnings
from contextlib import nullcontext
from pathlib import Path
from xml.etree import ElementTree

import analysis

PICTURE_TYPES = {
    ".avif": "image/avif",
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}
CONVERTIBLE = {*PICTURE_TYPES, ".bmp", ".heic", ".heif", ".jfif", ".tif", ".tiff"}
MAX_PICTURE_BYTES = 10 << 20
MAX_MEGAPIXELS = 64
LONGEST_SIDE = 900
# Two pictures of this size arrive within two seconds at 1.6 Mbit/s.
WEB_BYTES = 190_000

_SHOWN_BY_BROWSERS = ("AVIF", "GIF", "JPEG", "PNG", "WEBP")
# Pictures are converted side by side, but large ones take turns, which bounds the memory.
_LARGE_MEGAPIXELS = 8
_LARGE_PICTURE = threading.Lock()

# Pillow warns of a size that is refused here, with a message, before anything is decoded.
warnings.filterwarnings("ignore", "Image size .* could be decompression bomb")


def is_picture(file: Path) -> bool:
    """Whether a browser could show the file."""
    from PIL import Image

    from webapp.design.metadata import picture_without_metadata

    try:
        if file.suffix.lower() == ".svg":
            drawing = ElementTree.fromstring(picture_without_metadata(file.read_bytes()))
            return drawing.tag == "{http://www.w3.org/2000/svg}svg"
        with Image.open(file, formats=_SHOWN_BY_BROWSERS) as picture:
            picture.verify()
    except (OSError, SyntaxError, ValueError, RecursionError, Image.DecompressionBombError):
        return False
    return True


def aspect_ratio(file: Path) -> float:
    """Width over height, as a browser draws the picture."""
    from PIL import ExifTags, Image

    if file.suffix.lower() == ".svg":
        svg = ElementTree.parse(file).getroot()
        sizes = [
            re.fullmatch(r"(\d*\.?\d+)[a-z]*", svg.get(side, "")) for side in ("width", "height")
        ]
        given = [size[1] for size in sizes if size]
        view_box = re.findall(r"-?\d*\.?\d+(?:e[+-]?\d+)?", svg.get("viewBox", ""))[2:]
        width, height = map(float, next((x for x in (given, view_box) if len(x) == 2), "11"))
        return width / height if width > 0 < height else 1
    with Image.open(file) as picture:
        exif = Image.Exif()
        exif.load(picture.info.get("exif", b""))
        on_its_side = exif.get(ExifTags.Base.Orientation) in range(5, 9)
        return (picture.width / picture.height) ** (-1 if on_its_side else 1)


def for_the_web(file: Path) -> tuple[bytes, str] | None:
    """A picture's content and suffix: upright, small, and without where it was taken.

    Returns None if the file cannot be read as a picture.
    """
    from PIL import ExifTags, Image, ImageOps
    from pillow_heif import register_heif_opener

    from webapp.design.metadata import picture_without_metadata

    if file.suffix.lower() == ".svg":
        return (picture_without_metadata(file.read_bytes()), ".svg") if is_picture(file) else None
    register_heif_opener()
    orientation = ExifTags.Base.Orientation
    try:
        with Image.open(file, formats=(*_SHOWN_BY_BROWSERS, "BMP", "HEIF", "TIFF")) as source:
            source.draft(None, (LONGEST_SIDE, LONGEST_SIDE))  # a JPEG can be decoded small
            megapixels = source.width * source.height / 1e6
            if megapixels > MAX_MEGAPIXELS:
                raise Image.DecompressionBombError
            if source.format in ("GIF", "PNG", "WEBP") and getattr(source, "is_animated", False):
                return picture_without_metadata(file.read_bytes()), f".{source.format.lower()}"
            # A profile describes the colours only for as long as they stay RGB.
            profile = source.info.get("icc_profile") if source.mode.startswith("RGB") else None
            with _LARGE_PICTURE if megapixels > _LARGE_MEGAPIXELS else nullcontext():
                picture: Image.Image = source
                if picture.mode.startswith("I;16"):  # converting alone would clip it to white
                    picture = picture.convert("I").point(lambda value: value / 257)
                picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
                picture.info = {}
                picture.getexif()[orientation] = source.getexif().get(orientation, 1)
                source.close()
                picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            picture = ImageOps.exif_transpose(picture)
    except Image.DecompressionBombError as error:
        raise analysis.InputError(
            f"{file} has over {MAX_MEGAPIXELS} megapixels. Save it smaller: participants see at "
            f"most {LONGEST_SIDE} pixels a side."
        ) from error
    except (OSError, SyntaxError, ValueError):
        return None
    for quality in (88, 80, 65, 45, 25):
        content = io.BytesIO()
        picture.save(content, "WEBP", quality=quality, icc_profile=profile or b"")
        if content.tell() <= WEB_BYTES:
            break
    return content.getvalue(), ".webp"
