"""Pictures: which a study may show, and turning those that people have into such."""

import io
from pathlib import Path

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
LONGEST_SIDE = 900

_SHOWN_BY_BROWSERS = ("AVIF", "GIF", "JPEG", "PNG", "WEBP")


def is_picture(file: Path) -> bool:
    """Whether a browser could show the file."""
    from PIL import Image

    if file.suffix.lower() == ".svg":
        return b"<svg" in file.read_bytes()
    try:
        with Image.open(file, formats=_SHOWN_BY_BROWSERS) as picture:
            picture.verify()
    except (OSError, SyntaxError, Image.DecompressionBombError):
        return False
    return True


def for_the_web(file: Path) -> tuple[bytes, str] | None:
    """A picture's content and suffix: upright, small, and without where it was taken.

    Returns None if the file cannot be read as a picture.
    """
    from PIL import Image, ImageOps
    from pillow_heif import register_heif_opener

    if file.suffix.lower() == ".svg":
        return (file.read_bytes(), ".svg") if is_picture(file) else None
    register_heif_opener()
    try:
        with Image.open(file, formats=(*_SHOWN_BY_BROWSERS, "BMP", "HEIF", "TIFF")) as source:
            if source.format in ("GIF", "PNG", "WEBP") and getattr(source, "is_animated", False):
                return file.read_bytes(), f".{source.format.lower()}"
            source.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
            # A profile describes the colours only for as long as they stay RGB.
            profile = source.info.get("icc_profile") if source.mode.startswith("RGB") else None
            picture = ImageOps.exif_transpose(source)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return None
    if picture.mode.startswith("I;16"):  # converting alone would clip nearly every pixel to white
        picture = picture.convert("I").point(lambda value: value / 257)
    picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    content = io.BytesIO()
    picture.save(content, "WEBP", quality=88, icc_profile=profile or b"")
    return content.getvalue(), ".webp"
