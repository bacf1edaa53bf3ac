"""A user's file as bytes and as text: paths, standard input, gzip and encodings."""

import gzip
import hashlib
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from analysis.core.errors import InputError

# What spreadsheets and editors write. A short list keeps a few Japanese words from being taken
# for Korean or Chinese; any other encoding can be named.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp932", "cp1252"]
BLOCK_SIZE = 2 << 20
MAX_LINE = 8 << 20
MAX_BYTES_IN_MEMORY = 4 << 30

File = str | os.PathLike[str] | IO[str] | IO[bytes]


class Source:
    """A file that can be read more than once. What cannot, such as a pipe, is kept in memory."""

    def __init__(self, file: File, encoding: str | None = None) -> None:
        self.encoding = encoding
        self.content: Path | bytes
        if not isinstance(file, str | os.PathLike):
            self.name, content = str(getattr(file, "name", "the open file")), file.read()
            self.content = content.encode() if isinstance(content, str) else content
        elif str(file) == "-":
            self.name, self.content = "standard input", sys.stdin.buffer.read()
        elif (path := Path(file)).is_dir():
            raise InputError(f"{file} is a folder. Name the files in it instead.")
        elif not path.exists():
            raise InputError(f"{file} does not exist. Check the path.")
        else:
            self.name, self.content = str(file), path if path.is_file() else path.read_bytes()
        with self._stored() as stored:
            self.compressed = stored.read(2) == b"\x1f\x8b"

    @contextmanager
    def open(self, *, whole: bool = False) -> Iterator[Any]:
        """The bytes, unpacked. If they will be held `whole` in memory, their size is checked."""
        with self._stored() as stored:
            try:
                file = gzip.GzipFile(fileobj=stored) if self.compressed else stored
                if whole and file.seek(MAX_BYTES_IN_MEMORY) and file.read(1):
                    raise InputError(
                        f"{self.name} holds more than {MAX_BYTES_IN_MEMORY >> 30} GB, the limit "
                        "for its format. Save it as CSV."
                    )
                file.seek(0)
                yield file
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise InputError(
                    f"{self.name} is a damaged or truncated gzip file ({error}). Copy it again."
                ) from error

    def blocks(self, size: int | None = None) -> Iterator[str]:
        """The text, some whole lines at a time. A size of -1 gives all of it at once."""
        self.encoding = self.encoding or self._detect_encoding()
        with self.open(whole=size == -1) as file:
            try:
                text = io.TextIOWrapper(file, self.encoding, newline="")
                while block := text.read(size or BLOCK_SIZE):
                    if len(rest := text.readline(MAX_LINE)) == MAX_LINE:
                        raise InputError(
                            f"{self.name} has a row of more than {MAX_LINE >> 20} MB, which is "
                            "the limit. Check that it is a table with one row a line."
                        )
                    yield (block + rest).removeprefix("\ufeff")
            except LookupError as error:
                raise InputError(
                    f"{self.encoding!r} is not an encoding. Try utf-8, utf-16, cp932 or cp1252."
                ) from error
            except UnicodeError as error:
                read = file.tell() - len(getattr(error, "object", b"")) + getattr(error, "start", 0)
                line = file.read(read - file.seek(0)).count(b"\n") + 1
                raise InputError(
                    f"{self.name}, line {line}: this is not {self.encoding} text, or it was cut "
                    "off. Save the file as UTF-8, or name its encoding with --encoding."
                ) from error

    def sha256(self) -> str:
        with self._stored() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def _detect_encoding(self) -> str:
        from charset_normalizer import from_bytes

        with self.open() as file:
            sample = file.read(MAX_LINE)
        if len(sample) == MAX_LINE:
            # An even length next to a line end splits no character, in UTF-16 either.
            end = max(sample.rfind(b"\n"), sample.rfind(b"\r"))
            sample = sample[: end + end % 2]
        # Ids and codes are not prose, so no reading is ruled out for looking unlike a language.
        fits = from_bytes(sample, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
        # Other encodings often fit UTF-8 text, while UTF-8 hardly ever fits by chance.
        return min((fit.encoding for fit in fits), key="utf_8".__ne__, default="utf_8")

    def _stored(self) -> Any:
        content = self.content
        return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)


def read_text(path: str | Path, encoding: str | None = None) -> str:
    """The text of a file in any usual encoding, with no byte-order mark and `\\n` line ends."""
    return "".join(Source(path, encoding).blocks(-1)).replace("\r\n", "\n").replace("\r", "\n")
