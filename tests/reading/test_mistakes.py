"""Nothing is misread silently: a mistake is handled and counted, or refused with its place."""

import gzip

import pytest

import analysis
from analysis.reading import grid, sources

PAIRS = "left,right,chosen\nx,y,x\n"
TRIALS = "participant,trial,left,right,chosen\np,1,x,y,x\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PAIRS + "x,y,z\n", r"answers.csv, row 3: chosen is 'z'. The items .* 'x' and 'y'"),
        ("Title\n\n" + PAIRS + "\nx,y,z\nx,y,z\n", r"row 6 \(and 1 more row\): chosen is 'z'"),
        (PAIRS + "tie,y,y\nx,y,tie\n", "row 4: chosen is 'tie'"),
        ("left,right,winner\nx,y,left\nx,y,maybe\n", "row 3: winner is 'maybe'.*--winner-words"),
        ("left,right,winner\nx,y,1\nx,y,0\n", "row 2 .*winner is '1'"),
        ("left,right,winner\nA,B,A\nB,C,A\n", "row 3: winner is 'A'"),
        ("left,right,chosen,emphasized\nx,y,x,z\n", "row 2: emphasized is 'z'"),
        ("left,right,chosen,tie\nx,y,x,true\n", "row 2: chosen is 'x'.* tie is true"),
        ("left,right,chosen,completed\nx,y,x,partly\n", "row 2: completed is 'partly'"),
        ("left,right,chosen,kind\nx,y,x,warmup\n", "row 2: kind is 'warmup'"),
        ("left,right,chosen,procedure\nx,y,x,a\nx,y,x,\n", "row 3: procedure is empty"),
        ("left,right,chosen,trial\nx,y,x,1.5\n", "row 2: trial is '1.5'"),
        ('left,right,chosen,response_ms\nx,y,x,"1,234"\n', "'1,234'.*--decimal"),
        ("left,right,left_wins,right_wins\nx,y,-1,2\n", "row 2: left_wins is '-1'"),
        (PAIRS + ",y,y\n", "row 3: left is empty"),
        (
            "left,rihgt,chosen\nx,y,x\n",
            "no column for right. Did you mean 'rihgt'.*--column right=",
        ),
        ("left,right,chosen,Left\nx,y,x,z\n", "either could be left"),
        ("left,right,chosen,left\nx,y,x,z\n", "two columns called 'left'"),
        (PAIRS + "x,y, z,x\n", "row 3: .*header's 3 columns is 'x'"),
        (PAIRS + "x,y", "row 3: .*truncated"),
        (PAIRS + "x,y,", "row 3: .*truncated"),
        (PAIRS + 'x,y,"y', "row 3: .*truncated"),
        ("winner,left,right\nleft,tuna,squid\nleft,tuna,squ", "row 3: .*'squ'.*'squid'.*truncated"),
        ('left,right,chosen,note\nx,y,x,"so\nx,y,y,\nx,y,y,\n', "row 2: a quotation mark"),
        ('left,right,chosen,note\nx,y,x,"a\nb"\nx,y,x,"so\nx,y,y,\nx,y,y,"c"\n', "row 3: a quota"),
        ('{"left": "x", "right": "y", "chosen": "x"}\n{"left": "x', "line 2: .*truncated"),
        ('{"left": "x", "right": "y", "chosen": "x"}\n\n3\n', "row 3 is not a JSON object"),
        ('{"left": "x", "right": "y", "chosen": "x"}, {}\n', "line 1: .*not valid JSON"),
        (gzip.compress(PAIRS.encode(), mtime=0)[:-9], "truncated gzip"),
        (b"PAR1 and no more", "truncated Parquet"),
        (b"PK\x03\x04 and no more", "not a workbook"),
        (TRIALS + "p,1,x,y,y\n", "row 3: trial is '1'. Participant 'p' already has another answer"),
        (PAIRS + "x,y,y\nX,y,y\n", "row 4: the item 'X' differs from 'x'.*--similar-names"),
        (PAIRS + "sea eel,y,y\nseaeel,y,y\n", "only in case or spacing"),
        ("left,right,chosen\n", "a header but no answers"),
        ("left,right,chosen\nx,x,x\n", "No answer is left.*against itself"),
        ("", "is empty"),
    ],
)
def test_a_mistake_is_refused_with_its_place_and_value(read, content, message):
    with pytest.raises(analysis.InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "rows", "note"),
    [
        (PAIRS + "y,y,y\n", 1, "left out 1 row (row 3) with an item against itself, such as 'y'"),
        (PAIRS + "x,y,\nx,y,\n", 1, "left out 2 rows (first: row 3) with no answer"),
        (TRIALS + "q,1,x,y,x\np,1,x,y,x\n", 2, "left out 1 row (row 4) giving an earlier"),
        ("worker,left,right,label\n1,x,y,x\n2,x,y,x\n1,x,y,x\n", 3, "kept 1 row (row 4)"),
        ("id,left,right,winner\n1,x,y,tie\n2,x,y,tie\n1,x,y,tie\n", 3, "kept 1 row (row 4)"),
        (PAIRS + "\n,,\n", 1, "skipped 2 rows (first: row 3)"),
        (PAIRS + "x,X,X\n", 2, "were kept: 'X', 'x'"),
        (PAIRS + "a b,y,y\na\u00a0b,y,y\n", 3, "were merged"),
    ],
)
def test_what_is_handled_is_counted(read, content, rows, note):
    responses = read(content)
    assert len(responses) == rows
    assert note in " ".join(responses.attrs["notes"])


@pytest.mark.parametrize("row", ["x,y,Y", "x , y,y", "x,y, y"])
def test_the_case_of_a_choice_and_spaces_around_a_name_do_not_matter(read, cells, row):
    assert cells(read(f"{PAIRS}{row}\n")) == [("x", "y", "x"), ("x", "y", "y")]


def test_a_choice_that_could_be_either_of_two_items_is_refused(read):
    with pytest.raises(analysis.InputError, match="row 2: chosen is 'AB'"):
        read("left,right,chosen\nAb,ab,AB\n")


def test_look_alike_names_are_merged_or_kept_as_asked(read, cells):
    content = "left,right,winner\nTuna,egg,left\nTuna,egg,right\negg,tuna,right\n"
    assert cells(read(content, similar_names="merge"))[-1] == ("egg", "Tuna", "Tuna")
    assert cells(read(content, similar_names="keep"))[-1] == ("egg", "tuna", "tuna")


def test_a_column_that_means_something_else_can_be_ignored(read):
    assert "kind" not in read("left,right,chosen,kind\nx,y,x,fish\n", columns={"kind": ""})


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"lft": "left"}, "'lft' is not a column's role. Did you mean 'left'"),
        ({"participant": "who"}, "has no column 'who'"),
        ({"left": "right", "right": "right"}, "One column is named for two roles"),
    ],
)
def test_a_mistaken_column_option_is_refused(read, columns, message):
    with pytest.raises(analysis.InputError, match=message):
        read(PAIRS, columns=columns)


def test_counts_past_the_limit_are_refused(read):
    with pytest.raises(analysis.InputError, match="more than 1,000,000,000,000 answers"):
        read("left,right,left_wins,right_wins\nx,y,9000000000000,1\n")


@pytest.mark.parametrize("start", ["", PAIRS, '{"left": "x", "right": "y", "chosen": "x"}\n'])
def test_a_huge_line_is_refused_without_being_unpacked(read, start):
    # The damage at its end would be reported if the reader went that far.
    packed = gzip.compress(start.encode() + b"x" * 4 * sources.MAX_LINE, 1)[:-9]
    with pytest.raises(analysis.InputError, match="a row of more than 8 MB"):
        read(packed)


@pytest.mark.parametrize(
    ("start", "name"),
    [
        (gzip.compress(b"RDX3\nX\n\0\0\0\3", mtime=0), "an R data file.*write.csv"),
        (gzip.compress(b"X\n\0\0\0\3\0\4", mtime=0), "an R data file"),
        (b"\xfd7zXZ\0\0", "R data files"),
        (b"$FL2@(#) IBM SPSS STATISTICS", "an SPSS file"),
        (b"<stata_dta><header>", "a Stata file.*export delimited"),
        (b"\x72\2\1\0\3\0", "a Stata file"),
        (b"\t\4\6\0\0\0\x10\0", "an old Excel file"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old Excel file"),
        (b"<!DOCTYPE html>\n<html>", "a web page"),
    ],
)
def test_a_format_that_is_not_read_is_named(read, start, name):
    with pytest.raises(analysis.InputError, match=name):
        read(start)


@pytest.mark.parametrize("line_end", ["\n", "\r"])
def test_rows_past_the_limit_are_refused(read, monkeypatch, line_end):
    monkeypatch.setattr(grid, "MAX_ROWS", 3)
    with pytest.raises(analysis.InputError, match="more than 3 rows"):
        read((PAIRS + "x,y,x\n" * 3).replace("\n", line_end))


def test_items_past_the_limit_are_refused(read):
    rows = "".join(f"item{n},y,y\n" for n in range(grid.MAX_ITEMS))
    with pytest.raises(analysis.InputError, match="more than 25,000 items"):
        read(PAIRS + rows)


def test_a_column_of_counts_is_neither_used_nor_ignored_unasked(read):
    tallies = "left,right,chosen,count\negg,tuna,egg,9\negg,tuna,tuna,1\n"
    with pytest.raises(analysis.InputError, match=r"row 2: count is '9'.*--column count=count"):
        read(tallies)
    assert read(tallies, columns={"count": "count"})["count"].tolist() == [9, 1]
    assert len(read(tallies, columns={"count": ""})) == len(read(tallies.replace("9", "1"))) == 2


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_its_mark_is_blamed_on_the_encoding(read, encoding):
    content = "left,right,chosen\negg,tuna,egg\n".encode(encoding)
    with pytest.raises(analysis.InputError, match="--encoding"):
        read(content)
    with pytest.raises(analysis.InputError, match="'hex' is not an encoding"):
        read(content, encoding="hex")
    assert len(read(content, encoding=encoding)) == 1
