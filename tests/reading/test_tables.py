import numpy as np
import pytest

import analysis

CLEAN = "sex,age,wage,zip\nf,31,1250.5,00123\nm,?,980,04567\nf,45,2000.25,10115\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ", ").replace("?", "NA"),
        "Staff, by wage\n\n" + CLEAN.replace("?", "") + "\n",
        "Staff,,,\n,,,\n" + CLEAN,
        "".join(f"{n or ''},{line},\n" for n, line in enumerate(CLEAN.split())),
    ],
)
def test_numbers_are_typed_and_codes_stay_text(save, content):
    table = analysis.read_table(save(content), numbers=True)
    assert list(table) == ["sex", "age", "wage", "zip"]
    np.testing.assert_array_equal(table.age, [31, np.nan, 45])
    assert table.wage.tolist() == [1250.5, 980, 2000.25]
    assert table.zip.tolist() == ["00123", "04567", "10115"]


def test_cells_are_text_under_their_row_numbers(save):
    table = analysis.read_table(save("Codes\nid,code\n007,NA\n\n1e3,\n"))
    assert table.to_dict("index") == {3: {"id": "007", "code": "NA"}, 5: {"id": "1e3", "code": ""}}


def test_an_ambiguous_number_needs_the_decimal_mark_or_another_column(save):
    path = save("a;b\nx;1.234\ny;5\n")
    with pytest.raises(analysis.InputError, match=r"row 2: b is '1\.234'.*--decimal"):
        analysis.read_table(path, numbers=True)
    assert analysis.read_table(path, numbers=True, decimal=",").b.tolist() == [1234, 5]
    assert analysis.read_table(path, numbers=True, decimal=".").b.tolist() == [1.234, 5]
    assert analysis.read_table(save("a;b\n0,5;1.234\n"), numbers=True).b.tolist() == [1234]


def test_a_file_without_a_header_is_refused_until_its_columns_are_named(save):
    path = save("|a remark\n25, Private, Male\n38, Private, Female\n28, State, Male\n")
    with pytest.raises(analysis.InputError, match=r"no header.*--names"):
        analysis.read_table(path)
    table = analysis.read_table(path, names=["age", "work", "sex"], numbers=True)
    assert table.age.tolist() == [25, 38, 28]


def test_a_list_of_codes_keeps_every_row(save):
    table = analysis.read_table(save("AB12\nCD34,late\n\nEF56"), header=False)
    assert table.to_numpy().tolist() == [["AB12", ""], ["CD34", "late"], ["EF56", ""]]


@pytest.mark.parametrize("hint", ["sep=,", "SEP=;"])
def test_excels_separator_hint_is_not_an_entry_of_a_list(save, hint):
    table = analysis.read_table(save(f"{hint}\nAB12\nCD34\n"), header=False)
    assert table.to_numpy().tolist() == [["AB12"], ["CD34"]]


def test_a_stray_word_among_numbers_is_pointed_out(save):
    table = analysis.read_table(save("a,b\n" + "x,1\n" * 50 + "x,l2\n"), numbers=True)
    assert "kept b as text, since it is not a number in 1 row (row 52)" in table.attrs["notes"][0]


def test_a_table_read_as_text_can_then_be_read_as_responses(save):
    table = analysis.read_table(save("Title\nleft,right,winner\nx,y,left\nx,y,what\n"))
    with pytest.raises(analysis.InputError, match=r"answers\.csv, row 4: winner is 'what'"):
        analysis.read_responses(table)


def test_rows_may_be_separated_by_spaces(save, cases):
    table = analysis.read_table(cases / "spaces.data", names=["sex", "age", "class"], numbers=True)
    assert table.iloc[0].tolist() == ["F", 34, 1]
    aligned = analysis.read_table(save('  sex   age \n    F     4 \n"not said"  122\n'))
    assert aligned.to_numpy().tolist() == [["F", "4"], ["not said", "122"]]


def test_a_repeated_heading_must_be_ignored_unless_its_columns_agree(save):
    assert list(analysis.read_table(save("a,b,a\nx,1,x\n"))) == ["a", "b"]
    path = save("a,b,a\nx,1,y\n")
    assert list(analysis.read_table(path, ignore=["a"])) == ["a", "b"]
    with pytest.raises(analysis.InputError, match="two different columns called 'a'"):
        analysis.read_table(path)
