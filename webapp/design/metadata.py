"""Taking out of a picture what it says about itself: where, when and by whom it was made.

Pixels and colours stay as they are, since a study may be about exactly those. Pillow would have
to compress a JPEG or a WebP again, so their blocks are sifted here.
"""

import base64
import io
import re
import struct
import zlib
from collections.abc import Iterator
from functools import lru_cache
from xml.etree import ElementTree

from PIL import ExifTags, Image

_PNG_CHUNKS_DRAWN = b"IHDR PLTE IDAT IEND tRNS gAMA cHRM sRGB iCCP cICP sBIT acTL fcTL fdAT".split()
_WEBP_CHUNKS_DRAWN = (b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP")
# In compressed data, 0xFF is followed by 0 or by a restart marker. Anything else starts a segment.
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_JPEG_NOTES_DRAWN = (b"JFIF\0", b"ICC_PROFILE\0", b"Adobe")

_SVG = "{http://www.w3.org/2000/svg}"
_NAMESPACES_DRAWN = "{http://www.w3.org/"
_SVG_NOTES = {f"{_SVG}{name}" for name in ("desc", "metadata", "title")}
_EMBEDDED = re.compile(r"(data:image/(?:avif|gif|jpe?g|png|svg\+xml|webp);base64,)(.*)", re.DOTALL)
ElementTree.register_namespace("", _SVG.strip("{}"))


def picture_without_metadata(content: bytes) -> bytes:
    if content.startswith(b"\xff\xd8"):
        return b"".join(_jpeg_segments(content))
    if content.startswith(b"\x89PNG"):
        return b"".join(_png_chunks(content))
    if content.startswith(b"RIFF"):
        body = b"WEBP" + b"".join(_webp_chunks(content))
        return b"RIFF" + struct.pack("<I", len(body)) + body
    if content.startswith(b"GIF8") or content[4:8] == b"ftyp":
        return _saved_again(content)
    return _svg_drawing(content)


def _upright_note(content: bytes) -> bytes:
    """EXIF data that holds only which way is up, or nothing if the picture is stored upright."""
    with Image.open(io.BytesIO(content)) as picture:
        turned = Image.Exif()
        turned.load(picture.info.get("exif", b""))
    if turned.get(ExifTags.Base.Orientation) not in range(2, 9):
        return b""
    note = Image.Exif()
    note[ExifTags.Base.Orientation] = turned[ExifTags.Base.Orientation]
    return note.tobytes()


def _jpeg_segments(content: bytes) -> Iterator[bytes]:
    yield content[:2]
    if note := _upright_note(content):
        yield b"\xff\xe1" + struct.pack(">H", len(note) + 2) + note
    end = 2
    while marker := _JPEG_MARKER.search(content, end):
        start, kind = marker.start(), marker[0][1]
        yield content[end:start]
        if kind == 0xD9:  # phones put further pictures and videos after the end
            yield marker[0]
            return
        end = start + 2 + int.from_bytes(content[start + 2 : start + 4])
        if kind < 0xE0 or content.startswith(_JPEG_NOTES_DRAWN, start + 4):
            yield content[start:end]
    yield content[end:]


def _png_chunks(content: bytes) -> Iterator[bytes]:
    yield content[:8]
    end, kind = 8, b""
    while kind != b"IEND" and end + 8 <= len(content):
        size, kind = struct.unpack_from(">I4s", content, end)
        start, end = end, end + 12 + size
        if kind in _PNG_CHUNKS_DRAWN:
            yield content[start:end]
        if kind == b"IHDR" and (note := _upright_note(content)):
            chunk = b"eXIf" + note.removeprefix(b"Exif\0\0")
            yield struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))


def _webp_chunks(content: bytes) -> Iterator[bytes]:
    """Browsers do not turn a WebP by its EXIF data, so none is kept."""
    end = 12
    while end + 8 <= len(content):
        kind, size = struct.unpack_from("<4sI", content, end)
        start, end = end, end + 8 + size + size % 2
        chunk = bytearray(content[start:end])
        if kind == b"VP8X":
            chunk[8] &= ~0b1100  # the flags that announce EXIF and XMP
        if kind in _WEBP_CHUNKS_DRAWN:
            yield bytes(chunk)


@lru_cache(maxsize=128)  # an AVIF takes seconds
def _saved_again(content: bytes) -> bytes:
    """A GIF or an AVIF, which is left alone unless it holds a note."""
    with Image.open(io.BytesIO(content)) as picture:
        if not (picture.info.keys() & {"comment", "exif", "xmp"} or b"XMP Data" in content):
            return content
        result, note = io.BytesIO(), _upright_note(content)
        picture.save(
            result, picture.format, save_all=True, quality=95, comment=b"", exif=note, xmp=b""
        )
    return result.getvalue()


def _svg_drawing(content: bytes) -> bytes:
    """Without comments, titles and an editor's own notes, which hold the file's name."""

    def is_drawn(name: str) -> bool:
        return name.startswith(_NAMESPACES_DRAWN) or not name.startswith("{")

    root = ElementTree.fromstring(content)
    for element in list(root.iter()):
        for place, child in reversed(list(enumerate(element))):
            if child.tag in _SVG_NOTES or not is_drawn(child.tag):
                # The text that follows an element is stored with it, and has to stay.
                holder, part = (element[place - 1], "tail") if place else (element, "text")
                setattr(holder, part, (getattr(holder, part) or "") + (child.tail or ""))
                del element[place]
        for name, value in list(element.items()):
            if not is_drawn(name):
                del element.attrib[name]
            elif embedded := _EMBEDDED.fullmatch(value):
                picture = picture_without_metadata(base64.b64decode(embedded[2]))
                element.set(name, embedded[1] + base64.b64encode(picture).decode())
    return ElementTree.tostring(root, encoding="utf-8")
