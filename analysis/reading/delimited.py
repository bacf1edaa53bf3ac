"""CSV and TSV. The text is cut into blocks of whole rows, which Arrow parses side by side.

Of the parsers that keep ids as text, Arrow is the quickest that pandas has already loaded.
"""

import os
import re
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from analysis.core.errors import InputError
from analysis.reading.cells import as_text, spell
from analysis.reading.grid import HEAD_ROWS, Header, Table, check_size
from analysis.reading.sources import MAX_LINE, Source

THREADS = min(os.cpu_count() or 1, 6)
_QUOTED = r'(?<![^\s,;|])"[^"]*+(?:""[^"]*+)*+"?'
_EXCEL_HINT = re.compile(r"\Asep=.(?=[\r\n])", re.IGNORECASE)


def read_delimited(source: Source, sample: str, header: Header) -> Table:
    """`sample` is the start of the text, in whole lines."""
    text = _Text(source, sample, " " if header.present else ",")
    head = map(dict.values, text.start[:HEAD_ROWS].to_pylist())
    rows = [[cell or "" for cell in cells[:width]] for width, *cells in head]
    # R's write.table begins each row with a label that has no heading.
    labelled = rows[1:] and all(len(row) == len(rows[0]) + 1 > 3 and row[-1] for row in rows[1:])
    if labelled and text.delimiter in " \t" and header.present:
        rows[0].insert(0, "")
    above, names = header.find(source.name, rows)
    wanted = {str(position): name for position, name in header.wanted(names).items()}
    pieces = text.read(above, unused=set(map(str, range(len(names)))) - wanted.keys())
    cells = pd.DataFrame({name: _join(pieces.pop(name)) for name in list(pieces)}, copy=False)
    cells.index += above + 1
    widths, table = cells.pop("width"), Table(source.name, cells, names, True, text.delimiter)
    for extra in (name for name in cells if int(name) >= len(names)):
        if header.present:
            table.labels[extra] = f"the cell beyond the header's {len(names)} columns"
            remedy = "Put quotes around a cell that holds the separator."
            table.refuse(~table.text(extra).isna(), remedy, extra)
        else:
            wanted[extra] = str(int(extra) + 1)
    table.cells = cells.reindex(columns=wanted).set_axis(list(wanted.values()), axis="columns")
    if header.present:
        _check_short_rows(table, widths.to_numpy())
        if not (text.ended or source.compressed) and str(len(names) - 1) in wanted:
            _check_last_cell(table)
    return table


class _Text:
    """A file's text, and the way in which it is divided into rows and cells."""

    def __init__(self, source: Source, sample: str, usual_mark: str) -> None:
        outline = re.sub(_QUOTED, '"x"', _EXCEL_HINT.sub("", sample[: 1 << 16]))
        lines = re.split("[\r\n]+", outline, maxsplit=HEAD_ROWS)[:HEAD_ROWS]
        marks = [mark for mark in "\t;,|" if mark in "".join(lines)] or [usual_mark]
        # The delimiter is the mark that divides the most lines into the same number of cells.
        votes = Counter((mark, line.count(mark) + 1) for mark in marks for line in lines)
        self.delimiter, self.width = max(votes, key=lambda v: (v[1] > 1, votes[v], v[1]))
        self.padded = self.delimiter == " " or f'{self.delimiter} "' in outline
        self.source, self.ended, self.unsound = source, True, b""
        self.start = self._split(self._tidy(sample), self.width)
        self.width = pc.mode(self.start["width"])[0]["mode"].as_py()

    def read(self, above: int, unused: Collection[str]) -> dict[str, pa.ChunkedArray]:
        """The rows below the first `above`, which are all in the first block."""
        # Each distinct id is kept once. That gains nothing in a column such as times.
        kinds = {name: len(self.start[name].unique()) for name in self.start.column_names[1:]}
        coded = {name for name in kinds if kinds[name] < 0.98 * len(self.start)}

        def parse(block: bytes, skipped: int) -> pa.Table:
            cells = self._split(block, self.width, unused)[skipped:]
            names = cells.column_names
            return pa.table({n: _encode(cells[n]) if n in coded else cells[n] for n in names})

        pieces, jobs, rows = [], deque[Future[pa.Table]](), 0
        with ThreadPoolExecutor(THREADS) as pool:
            for number, block in enumerate(self._whole_rows()):
                jobs.append(pool.submit(parse, block, 0 if number else above))
                if len(jobs) > THREADS:  # Few blocks wait in memory.
                    pieces.append(jobs.popleft().result())
                    check_size(self.source.name, rows := rows + len(pieces[-1]))
        pieces += [job.result() for job in jobs] or [self.start[:0]]
        rows = above + sum(map(len, pieces))
        if self.unsound:
            raise InputError(
                f"{self.source.name}, row {rows + 1}: a quotation mark is not closed "
                "where its cell ends. If the file is truncated, copy it again; otherwise close the "
                "quotation, and double any quotation mark inside it."
            )
        cells = pa.concat_tables(pieces, promote_options="permissive")
        return dict(zip(cells.column_names, cells.columns, strict=True))

    def _whole_rows(self) -> Iterator[bytes]:
        """Blocks that end where a row does. Arrow would let a stray quote swallow later rows."""
        edge = rf"{self.delimiter}\r\n"
        # A cell is quoted; or it is plain, and may have quotes on one line, as 5" disk has.
        cell = rf'(?:(?:"[^"]*")+ *|(?:"[^"\r\n]*")*[^"{edge}][^{edge}]*)?'
        sound = rf"^(?:{cell}[{edge}])*{cell}(?:[\r\n]|$)"
        for text in self.source.blocks():
            block = self._tidy(self.unsound.decode() + text)
            self.ended = text.endswith(("\r", "\n"))
            if b'"' in block:
                self.unsound = pc.replace_substring_regex(block, sound, "").as_py()
            if len(self.unsound) < len(block):
                yield block[: len(block) - len(self.unsound)]
            if len(self.unsound) > MAX_LINE:
                return

    def _tidy(self, text: str) -> bytes:
        """Without Excel's line sep=; and the spaces that pad a cell, which Arrow would read."""
        if self.padded:
            aligning = r"(?<![^ \r\n]) +| +(?![^\r\n])"
            padding = aligning if self.delimiter == " " else f'(?<=[{self.delimiter}]) +(?=")'
            text = re.sub(f"({_QUOTED})|{padding}", r"\1", text)
        return _EXCEL_HINT.sub("", text).encode()

    def _split(self, block: bytes, width: int, unused: Collection[str] = ()) -> pa.Table:
        """Each row's number of cells, under `width`, and then the cells, under 0, 1 and so on."""
        check_size(self.source.name, 0, width)
        names, others = list(map(str, range(width))), defaultdict[int, dict[int, str]](dict)

        def set_aside(row: csv.InvalidRow) -> str:
            others[row.actual_columns][row.number - 1] = row.text
            return "skip"

        cells = csv.read_csv(
            pa.py_buffer(block or b"\n"),
            csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names),
            csv.ParseOptions(
                delimiter=self.delimiter, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.large_string()),
                include_columns=[name for name in names if name not in unused],
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        cells = cells.add_column(0, "width", [np.full(len(cells), width, np.int16)])
        if not others:
            return cells
        # Arrow takes rows of one width at a time, so the others are split apart and put back.
        parts = [self._split("\n".join(others[n].values()).encode(), n, unused) for n in others]
        moved = [place for rows in others.values() for place in rows]
        places = np.append(np.delete(np.arange(len(cells) + len(moved)), moved), moved)
        return pa.concat_tables([cells, *parts], promote_options="default").take(places.argsort())


def _encode(cells: pa.ChunkedArray) -> pa.DictionaryArray:
    """Codes of the fewest bytes, since a large file's are all in memory at once."""
    coded = cells.combine_chunks().dictionary_encode()
    narrow = pa.from_numpy_dtype(np.min_scalar_type(-1 - len(coded.dictionary)))
    return coded.cast(pa.dictionary(narrow, cells.type), safe=False)


def _join(pieces: pa.ChunkedArray) -> pd.Series:
    pa.default_memory_pool().release_unused()
    if pa.types.is_dictionary(pieces.type):  # Together they may need wider codes.
        pieces = pieces.cast(pa.dictionary(pa.int32(), pa.large_string()), safe=False)
    return pieces.to_pandas()


def _check_short_rows(table: Table, widths: np.ndarray) -> None:
    short = widths <= max((place for place, name in enumerate(table.headings) if name), default=0)
    if short.any():
        filled = ~table.rows_where(lambda _, text: text in ("", "END OF FILE"))  # Gorilla's
        if (short := short & filled).sum() == 1 and short[filled][-1]:
            cause = "the last line has too few cells, so the file seems to be truncated."
            table.refuse(short, f"{cause} Copy or export it again, or delete that line.")
        table.note(short, "short_rows", "took the cells missing at the end of {rows} as empty.")


def _check_last_cell(table: Table) -> None:
    """A file that was cut inside its last cell still has a whole number of cells."""
    earlier, row = table.cells[:-1], table.cells[-1:]
    if row.isna().all(axis=None) or earlier.isin([row.iloc[0, -1]]).any(axis=None):
        return
    value, names = spell(row.iloc[0, -1]).strip(), as_text(earlier.iloc[:, -1]).categories
    if len(longer := names[names.str.startswith(value) & (names != value)]):
        doubt = (
            f"the file ends without a line break in {value!r}, which could be the start of "
            f"{longer[0]!r}. If it is truncated, copy it again; if not, add a line break."
        )
        if not (value and longer[0][0].isdigit()):  # Most numbers are the start of another.
            raise table.error(table.cells.index == row.index[0], doubt)
        table.tell("maybe_truncated", doubt, "caveat")
