"""A file as people save it gives the clean file's table."""

import csv
import gzip
import hashlib
import io
import json

import pandas as pd
import pytest

import analysis
from analysis.reading import sources

HEADER = "participant,procedure,trial,kind,emphasized,response_ms,answered_at,completed,left,right,chosen"  # noqa: E501
CLEAN = f"""{HEADER}
p1,random,1,comparison,,812.5,2025-01-31T14:30:00Z,true,トロ,007,トロ
p1,random,2,attention,,1430,2025-01-31T14:31:00Z,true,NA,None,None
p2,bandwagon,1,comparison,1e3,2950.25,2025-02-01T09:05:00Z,false,1e3,カッパ巻,1e3
p2,bandwagon,2,comparison,NA,,2025-02-01T09:06:00Z,false,トロ,NA,NA
"""
ROWS = list(csv.reader(io.StringIO(CLEAN)))
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])


def written(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def binary(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def with_times(spelling):
    times = pd.to_datetime(FRAME.answered_at)
    return FRAME.assign(answered_at=times.map(spelling)).to_csv(index=False)


def workbook_with_cover(file):
    typed = FRAME.assign(
        trial=FRAME.trial.astype(float),
        completed=FRAME.completed == "true",
        answered_at=pd.to_datetime(FRAME.answered_at).dt.tz_localize(None),
    )
    with pd.ExcelWriter(file) as book:
        pd.DataFrame({"About": ["Pilot"]}).to_excel(book, sheet_name="Cover")
        typed.to_excel(book, sheet_name="Answers", startrow=2, startcol=1, index=False)


FORMS = {
    "tabs": written(ROWS, delimiter="\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "bars": written(ROWS, delimiter="|"),
    "spaces": written(ROWS, delimiter=" ", quoting=csv.QUOTE_ALL),
    "a separator after every row": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "an inch mark": CLEAN.replace("\n", ',5" disk\n'),
    "everything quoted": written(ROWS, quoting=csv.QUOTE_ALL),
    "quoted with spaces": written(ROWS, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": written(ROWS, delimiter="\t").encode("utf-16"),
    "Shift_JIS": CLEAN.encode("cp932"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "no final line break": CLEAN.rstrip(),
    "title": "Pilot study; second wave\nExported on,2025-02-03\n\n" + CLEAN,
    "padded title": "Pilot study,,,,,,,,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\np2", "\n\n,,,,,,,,,,\n  \np2") + "\n\n",
    "empty columns": written([["", *row[:3], "", *row[3:], "", ""] for row in ROWS]),
    "row labels": FRAME.to_csv(),
    "other columns": FRAME.assign(comment='two\nlines, "quoted"').to_csv(index=False),
    "columns reordered": written([row[::-1] for row in ROWS]),
    "header repeated": CLEAN.replace("\np2,bandwagon,1", f"\n{HEADER}\np2,bandwagon,1"),
    "header's case": CLEAN.replace(HEADER, HEADER.title().replace("_", " ")),
    "stray spaces": CLEAN.replace(",", " , "),
    "keywords' case": CLEAN.replace("comparison", "Comparison").replace("random", "RANDOM"),
    "TRUE": CLEAN.replace("true", "TRUE").replace("false", "FALSE"),
    "1": CLEAN.replace("true", "1").replace("false", "0"),
    "yes": CLEAN.replace("true", "Yes").replace("false", "no"),
    "thousands": CLEAN.replace("1430", '"1,430"').replace("2950.25", '"2,950.25"'),
    "American times": with_times(lambda time: time.strftime("%m/%d/%Y %I:%M:%S %p")),
    "German times": with_times(lambda time: time.strftime("%d.%m.%Y %H:%M")),
    "Japanese times": with_times(lambda t: f"{t.year}/{t.month}/{t.day} {t.hour}:{t.minute:02}"),
    "serial times": with_times(lambda time: time.timestamp() / 86400 + 25569),
    "offset times": with_times(lambda time: time.tz_convert("Asia/Tokyo").isoformat()),
    "gzip": gzip.compress(CLEAN.encode("cp932")),
    "JSON Lines": FRAME.astype({"trial": int}).to_json(orient="records", lines=True),
    "JSON Lines with gaps": "\n\n".join(
        json.dumps({key: cell for key, cell in row.items() if cell})
        for row in FRAME.to_dict("records")
    ),
    "Parquet": binary(FRAME.astype({"trial": int, "left": "category"}).to_parquet),
    "xlsx": binary(workbook_with_cover),
}


@pytest.fixture
def same_as_clean(read, cells):
    expected = cells(read(CLEAN), *ROWS[0])
    return lambda responses: cells(responses, *ROWS[0]) == expected


def test_the_clean_file_is_typed(read, cells):
    responses = read(CLEAN)
    assert cells(responses, *ROWS[0])[0] == (
        *("p1", "random", 1, "comparison", None, 812.5),
        *(pd.Timestamp("2025-01-31 14:30", tz="UTC"), True, "トロ", "007", "トロ"),
    )
    assert responses.attrs["notes"] == []
    assert responses.attrs["sources"][0]["sha256"] == hashlib.sha256(CLEAN.encode()).hexdigest()


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form_gives_the_clean_table(read, same_as_clean, form):
    assert same_as_clean(read(FORMS[form]))


@pytest.mark.parametrize("block_bytes", [1, 150, 1000])
def test_a_file_of_many_blocks_gives_the_same_table(read, cells, monkeypatch, block_bytes):
    rows = "".join(CLEAN.removeprefix(HEADER).replace("\np", f"\np{n}-") for n in range(30))
    whole = cells(read(HEADER + rows), *ROWS[0])
    monkeypatch.setattr(sources, "BLOCK_SIZE", block_bytes)
    assert cells(read(HEADER + rows), *ROWS[0]) == whole
    assert len(whole) == 120


@pytest.mark.parametrize(
    ("encoding", "items"),
    [
        ("utf-8", ["Sië Vômü-Noçlümä", "tea"]),
        ("utf-8", ["ñ", "§"]),
        ("cp932", ["トロ", "ウニ"]),
        ("cp932", ["鉄火巻", "tea"]),
        ("cp1252", ["café", "crème brûlée"]),
        ("cp1252", ["Müsli", "Käse"]),
    ],
)
def test_a_few_words_are_enough_to_tell_the_encoding(read, cells, encoding, items):
    first, second = items
    content = f"left,right,winner\n{first},{second},left\n".encode(encoding)
    assert cells(read(content)) == [(first, second, first)]


def test_the_encoding_can_be_overruled(read, cells):
    content = "left,right,winner\nчай,кофе,left\n".encode("koi8-r")
    assert cells(read(content, encoding="koi8-r")) == [("чай", "кофе", "чай")]
    with pytest.raises(analysis.InputError, match="line 2: this is not utf-8"):
        read(content, encoding="utf-8")
    with pytest.raises(analysis.InputError, match="'klingon' is not an encoding"):
        read(content, encoding="klingon")


def test_a_time_that_could_be_either_of_two_days_is_not_guessed(read):
    responses = read("left,right,chosen,answered_at\nx,y,x,01/02/2025 10:00\n")
    assert responses.answered_at.isna().all()
    assert "does not tell the day from the month" in responses.attrs["notes"][0]


def test_small_numbers_are_not_taken_for_times(read):
    responses = read("left,right,chosen,answered_at\nx,y,x,12\nx,y,y,13.5\n")
    assert responses.answered_at.isna().all()
    assert [note.code for note in responses.attrs["notes"]] == ["unread_times"]


def test_text_files_are_read_in_any_encoding_with_plain_line_ends(save):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp932"):
        assert analysis.read_text(save("トロ\r\nマグロ\r\n".encode(encoding))) == "トロ\nマグロ\n"


def test_json_keys_may_appear_or_change_type_in_a_later_block(read, cells, monkeypatch):
    monkeypatch.setattr(sources, "BLOCK_SIZE", 1)
    extras = [{"worker": 2**60 + 1}, {"emphasized": "y", "worker": None}, {"worker": "w"}]
    rows = [{"left": "x", "right": "y", "chosen": "x"} | extra for extra in extras]
    assert cells(read("\n".join(map(json.dumps, rows))), "participant", "emphasized") == [
        (str(2**60 + 1), None),
        (None, "y"),
        ("w", None),
    ]
    del rows[1]["worker"], rows[2]
    assert read("\n".join(map(json.dumps, rows))).participant[0] == str(2**60 + 1)
