"""A user's file as bytes and as text: paths, standard input, gzip and encodings."""

import codecs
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
from typing import IO, Any

from analysis.core.errors import InputError

# What spreadsheets and editors write. A short list keeps a few Japanese words from being taken
# for Korean or Chinese; any other encoding can be named.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp932", "cp1252"]
BLOCK_BYTES = 1 << 20
MAX_LINE_BYTES = 8 << 20
MAX_BYTES_IN_MEMORY = 4 << 30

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

    @property
    def compressed(self) -> bool:
        with self._stored() as file:
            return file.read(2) == b"\x1f\x8b"

    @contextmanager
    def open(self) -> Iterator[Any]:
        with self._stored() as file:
            try:
                yield gzip.GzipFile(fileobj=file) if self.compressed else file
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise InputError(
                    f"{self.name} is a damaged or truncated gzip file ({error}). Copy it again."
                ) from error

    def read(self, size: int | None = None) -> bytes:
        with self.open() as file:
            if size is None:
                self._check_fits_memory()
            return file.read(size)

    def text(self, encoding: str = "utf-8-sig") -> str:
        self._check_fits_memory()
        return "".join(text for _, text in self.blocks(encoding)).removeprefix("\ufeff")

    def blocks(self, encoding: str = "utf-8-sig") -> Iterator[tuple[range, str]]:
        """The text, some whole lines at a time, each time with those lines' numbers."""
        try:
            "".encode(encoding)  # This refuses codecs that are not for text, such as hex.
            decoder, line = codecs.getincrementaldecoder(encoding)(), 1
            with self.open() as file:
                while block := file.read(BLOCK_BYTES):
                    rest = file.readline(MAX_LINE_BYTES)
                    if len(rest) == MAX_LINE_BYTES and b"\r" not in rest:
                        raise self.too_long()
                    text = decoder.decode(block + rest, final=not file.peek(1))
                    lines = range(line, line + text.count("\n") + (not text.endswith("\n")))
                    yield lines, text
                    line = lines.stop
        except LookupError as error:
            raise InputError(
                f"{encoding!r} is not an encoding. Try utf-8, utf-16, cp932 or cp1252."
            ) from error
        except UnicodeError as error:
            line += getattr(error, "object", b"").count(b"\n", 0, getattr(error, "start", 0))
            raise InputError(
                f"{self.name}, line {line}: this is not {encoding.removesuffix('-sig')} text, or "
                "it was cut off. Save the file as UTF-8, or name its encoding with --encoding."
            ) from error

    def encoding(self) -> str:
        from charset_normalizer import from_bytes

        if len(sample := self.read(MAX_LINE_BYTES)) == MAX_LINE_BYTES:
            # An even length next to a line end splits no character, in UTF-16 either.
            end = max(sample.rfind(b"\n"), sample.rfind(b"\r"))
            sample = sample[: end + end % 2]
        # Ids and codes are not prose, so no reading is ruled out for looking unlike a language.
        found = from_bytes(
            sample, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False
        )
        # Other encodings often fit UTF-8 text, while UTF-8 hardly ever fits by chance.
        return min((match.encoding for match in found), key="utf_8".__ne__, default="utf_8")

    def too_long(self) -> InputError:
        return InputError(
            f"{self.name} has a row of more than {MAX_LINE_BYTES >> 20} MB, which is the limit. "
            "Check that it is a table with one row a line, and that its quotations are closed."
        )

    def sha256(self) -> str:
        with self._stored() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def _check_fits_memory(self) -> None:
        with self.open() as file:
            file.seek(MAX_BYTES_IN_MEMORY)
            if file.read(1):
                raise InputError(
                    f"{self.name} holds more than {MAX_BYTES_IN_MEMORY >> 30} GB, the limit for "
                    "its format. Save it as UTF-8 CSV, with commas."
                )

    def _stored(self) -> Any:
        if isinstance(self.content, bytes):
            return io.BufferedReader(io.BytesIO(self.content))
        return self.content.open("rb")


def read_text(path: str | Path, encoding: str | None = None) -> str:
    """The text of a file in any usual encoding, with no byte-order mark and `\\n` line ends."""
    source = Source.at(path)
    return source.text(encoding or source.encoding()).replace("\r\n", "\n").replace("\r", "\n")
