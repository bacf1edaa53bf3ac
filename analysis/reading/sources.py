"""A user's file as bytes and as text: paths, standard input, gzip and encodings."""

import gzip
import hashlib
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, BinaryIO, TextIO, cast

from analysis.core.errors import InputError

# What spreadsheets and editors write. A short list keeps a few Japanese words from being taken
# for Korean or Chinese; any other encoding can be named.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp932", "cp1252"]
SAMPLE_BYTES = 4 << 20
MAX_BYTES_IN_MEMORY = 4 << 30
_GZIP = b"\x1f\x8b"

File = str | os.PathLike[str] | IO[str] | IO[bytes]


@dataclass(frozen=True)
class Source:
    """Something that can be read more than once. `content` holds what cannot, such as a pipe."""

    name: str
    content: Path | bytes

    @classmethod
    def at(cls, path: File) -> "Source":
        if not isinstance(path, str | os.PathLike):
            content = path.read()
            name = str(getattr(path, "name", "the open file"))
            return cls(name, content.encode() if isinstance(content, str) else content)
        if str(path) == "-":
            return cls("standard input", sys.stdin.buffer.read())
        file = Path(path)
        if file.is_dir():
            raise InputError(f"{path} is a folder. Name the files in it instead.")
        if not file.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        return cls(str(path), file if file.is_file() else file.read_bytes())

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The content, decompressed if it is gzip."""
        with self._stored() as stored:
            compressed = stored.read(2) == _GZIP
            stored.seek(0)
            try:
                yield cast(BinaryIO, gzip.GzipFile(fileobj=stored)) if compressed else stored
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise InputError(
                    f"{self.name} is a damaged or truncated gzip file ({error}). Copy it again."
                ) from error

    @contextmanager
    def lines(self) -> Iterator[TextIO]:
        """The content as UTF-8 text, with its line ends as they are."""
        with self.open() as file:
            try:
                yield io.TextIOWrapper(file, "utf-8-sig", newline="")
            except UnicodeDecodeError as error:
                raise InputError(
                    f"{self.name} begins as UTF-8 but does not stay so, or it was cut off. Save "
                    "it as UTF-8, or name its encoding with --encoding."
                ) from error

    def may_be_cut_off(self) -> bool:
        """Whether the last line lacks its line break. gzip detects truncation by itself."""
        with self._stored() as file:
            if file.read(2) == _GZIP:
                return False
            file.seek(max(file.seek(0, io.SEEK_END) - 1, 0))
            return file.read(1) not in b"\r\n"

    def head(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)

    def read(self) -> bytes:
        content = io.BytesIO()
        with self.open() as file:
            while block := file.read(SAMPLE_BYTES):
                content.write(block)
                if content.tell() > MAX_BYTES_IN_MEMORY:
                    raise InputError(
                        f"{self.name} holds more than {MAX_BYTES_IN_MEMORY >> 30} GB, the limit "
                        "for its format. Save it as UTF-8 CSV."
                    )
        return content.getvalue()

    def sha256(self) -> str:
        with self._stored() as file:
            return hashlib.file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()

    def _stored(self) -> BinaryIO:
        if isinstance(self.content, bytes):
            return io.BytesIO(self.content)
        return self.content.open("rb")


def read_text(path: str | Path, encoding: str | None = None) -> str:
    """The text of a file in any usual encoding, with no byte-order mark and `\\n` line ends."""
    source = Source.at(path)
    text = decode(source, encoding or find_encoding(source))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def find_encoding(source: Source) -> str:
    from charset_normalizer import from_bytes

    sample = source.head(SAMPLE_BYTES)
    if len(sample) == SAMPLE_BYTES:
        # An even length next to a line end splits no character, in UTF-16 either.
        line_end = max(sample.rfind(b"\n"), sample.rfind(b"\r"))
        sample = sample[: line_end + line_end % 2]
    # Ids and codes are not prose, so no reading is ruled out for looking unlike a language.
    matches = from_bytes(sample, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    # Zero bytes are valid UTF-8, but at the very start they mean UTF-16 that lacks its mark.
    if not matches or (0 in sample[:2] and not matches[0].bom):
        raise InputError(
            f"{source.name} is not text in a usual encoding. Save it as UTF-8, or name its "
            "encoding with --encoding (utf-16-le, say)."
        )
    # Other encodings often fit UTF-8 text, while UTF-8 hardly ever fits by chance.
    return min(matches, key=lambda match: match.encoding != "utf_8").encoding


def decode(source: Source, encoding: str) -> str:
    content = source.read()
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(
            f"{encoding!r} is not an encoding. Try utf-8, utf-16, cp932 or cp1252."
        ) from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{source.name}, line {line}: this is not {encoding} text, or it was cut off. Save "
            "the file as UTF-8, or name its encoding with --encoding."
        ) from error
