"""Whatever the csv module writes is read back cell for cell, and a stray quote loses no row."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
from analysis.reading import sources

texts = st.text('ab ,;|\t"\né', max_size=6).map(lambda text: f"<{text}>")
seeded = settings(deadline=None, derandomize=True, database=None, max_examples=80)


def test_cells_come_back_as_they_were_written(save, monkeypatch):
    @given(
        st.lists(st.tuples(texts, texts), min_size=1, max_size=8),
        st.sampled_from(",;\t|"),
        st.sampled_from(["\n", "\r\n"]),
        st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        st.sampled_from([7, 1000]),
    )
    @seeded
    def check(rows, delimiter, line_end, quoting, block_bytes):
        monkeypatch.setattr(sources, "BLOCK_SIZE", block_bytes)
        file = io.StringIO()
        writer = csv.writer(file, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
        writer.writerow(["one", "left", "right", "chosen", "two"])
        writer.writerows([one, "x", "y", "x", two] for one, two in rows)
        read = analysis.read_responses(save(file.getvalue()))
        assert list(zip(read.one, read.two, strict=True)) == rows

    check()


def test_the_separator_is_found_whatever_the_title_and_the_cells_hold(read):
    assert (
        len(read("Results\nAs of Jan 4, 2025\n\nleft,right,winner\n" + "a;1,b;2,tie\n" * 30)) == 30
    )


@pytest.mark.parametrize("block_size", [14, 30, 1000])
def test_rows_of_any_width_keep_their_place_and_number(save, monkeypatch, block_size):
    monkeypatch.setattr(sources, "BLOCK_SIZE", block_size)
    path = save('Title\n\na,b,c\n1,"x\ny",z\n2,x\n\n3,x,z,,\n4,"5"" disk",z\n')
    assert analysis.read_table(path).T.to_dict("list") == {
        4: ["1", "x\ny", "z"],
        5: ["2", "x", ""],
        7: ["3", "x", "z"],
        8: ["4", '5" disk', "z"],
    }


def test_a_row_longer_than_a_block_is_read(read):
    text = "x" * 3 * sources.BLOCK_SIZE
    assert read(f"left,right,chosen,text\nx,y,x,a\nx,y,y,{text}\n").text.tolist() == ["a", text]


def test_careless_quotes_are_refused_or_lose_no_row(save):
    @given(st.lists(st.sampled_from(["ok", '"ok"', '"so', '5" disk', '"a" b']), min_size=1))
    @seeded
    def check(notes):
        content = "left,right,chosen,note\n" + "".join(f"x,y,x,{note}\n" for note in notes)
        try:
            assert len(analysis.read_responses(save(content))) == len(notes)
        except analysis.InputError as error:
            assert '"so' in notes or '"a" b' in notes
            assert "quotation" in str(error)

    check()
