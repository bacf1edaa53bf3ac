import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
from analysis.core.spreadsheet import unescape_cell
from analysis.reading.cells import plain_name

AWKWARD = [
    *("007", "7", "1e3", "1.10", "1/2", "NA", "None", "トロ", "left", "tie"),
    *("=1+1", "'=1+1", "'tis", "-x", "@a", 'a "b", c', "a;b", "two\nlines"),
]
names = st.lists(
    st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=8).filter(lambda s: s == s.strip()),
    min_size=3,
    max_size=6,
    unique_by=plain_name,
)
seeded = settings(deadline=None, derandomize=True, database=None, max_examples=60)


def answers(items, people=12, trials=15):
    random = np.random.default_rng(0)
    size, items = people * trials, np.array(items, dtype=object)
    left = random.integers(len(items), size=size)
    right = (left + random.integers(1, len(items), size=size)) % len(items)
    tie = random.random(size) < 0.1
    chosen = items[np.where(random.random(size) < 0.6, left, right)]
    return pd.DataFrame(
        {
            "participant": np.repeat([f"{n:03}" for n in range(people)], trials),
            "trial": np.tile(np.arange(trials) + 1, people),
            "left": items[left],
            "right": items[right],
            "emphasized": np.where(random.random(size) < 0.5, items[right], None),
            "chosen": np.where(tie, None, chosen),
            "tie": tie,
            "response_ms": random.integers(3000, 30000, size) / 10,
            "answered_at": pd.date_range("2025-01-02", periods=size, freq="1371ms", tz="UTC"),
        }
    )


@given(st.text("'=+-@\t\r 07.e/a", max_size=6) | st.text())
@settings(seeded, max_examples=300)
def test_escaping_disarms_formulas_and_can_be_undone(text):
    escaped = analysis.escape_cell(text)
    assert not escaped.lstrip(" ").startswith(("=", "+", "-", "@"))
    assert not escaped.startswith(("\t", "\r"))
    assert unescape_cell(escaped) == text


@pytest.mark.parametrize("text", ["tuna", "トロ", "7", "120", "'tis", "a=b", "7up", ""])
def test_ordinary_text_is_not_escaped(text):
    assert analysis.escape_cell(text) == text


def test_a_written_table_is_read_back_whatever_its_items_are_called(tmp_path, cells):
    @given(names)
    @seeded
    def check(items):
        table = answers(items, people=2)
        analysis.write_table(table, tmp_path / "answers.csv")
        read = analysis.read_responses(tmp_path / "answers.csv")
        assert cells(read, *table) == cells(table, *table)

    check()


def test_results_do_not_change_with_row_order_or_item_names(tmp_path):
    def effects(table):
        analysis.write_table(table, tmp_path / "answers.csv")
        result = analysis.estimate_effects(analysis.read_responses(tmp_path / "answers.csv"))
        return result[["estimate", "ci_low", "pooled", "log_odds", "log_odds_se"]].astype(float)

    @given(names, st.integers(0, 100))
    @settings(seeded, max_examples=15)
    def check(items, seed):
        plain = answers([f"item{n}" for n in range(len(items))])
        shuffled = answers(items).sample(frac=1, random_state=seed)
        pd.testing.assert_frame_equal(effects(shuffled), effects(plain), atol=1e-7)

    check()


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize(
    "saved_as",
    [
        "xlsx",
        "csv:Text - txt - csv (StarCalc):44,34,76",
        "csv:Text - txt - csv (StarCalc):59,34,64",
    ],
)
def test_a_table_saved_again_by_libreoffice_is_unchanged(tmp_path, cells, saved_as):
    table = answers(AWKWARD)
    analysis.write_table(table, tmp_path / "answers.csv")
    subprocess.run(
        [
            *("soffice", "--headless", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"),
            # Commas, quotes, UTF-8; and special numbers are detected, which respells the most.
            "--infilter=CSV:44,34,76,1,,1033,false,true",
            *("--convert-to", saved_as, "--outdir", tmp_path / "saved", tmp_path / "answers.csv"),
        ],
        check=True,
        capture_output=True,
    )
    read = analysis.read_responses(next((tmp_path / "saved").iterdir()))
    columns = table.columns.drop("answered_at")
    assert cells(read, *columns) == cells(table, *columns)
    assert (read.answered_at - table.answered_at).abs().max(skipna=False) <= pd.Timedelta("1s")


def test_a_table_is_written_in_the_format_that_its_name_promises(tmp_path):
    table = pd.DataFrame({"item": ["egg", "tuna"], "score": [0.25, 0.75]})
    for name, read in (("a.csv.gz", pd.read_csv), ("a.parquet", pd.read_parquet)):
        analysis.write_table(table, tmp_path / name)
        pd.testing.assert_frame_equal(read(tmp_path / name), table)
    with pytest.raises(analysis.InputError, match="another format"):
        analysis.write_table(table, tmp_path / "a.xlsx")
