import codecs
import time
import tracemalloc
from datetime import UTC, datetime, timedelta

import pytest

import analysis
from webapp.collecting import export
from webapp.collecting.export import export_csv


def test_everyone_is_exported_with_their_flags(make_app, write_study, join, exported):
    app = make_app(write_study())
    join(app)
    join(app).answer(upto=3)
    join(app).answer(upto=3, fail=1)
    join(app).answer(upto=6)
    join(app).answer(fail=1)
    join(app, simulated=True).answer()
    flags = {
        row["participant"]: (row["completed"], row["passed_attention"], row["simulated"])
        for row in exported()
    }
    assert list(flags.values()) == [
        ("false", "", "false"),
        ("false", "false", "false"),
        ("false", "true", "false"),
        ("true", "false", "false"),
        ("true", "true", "true"),
    ]


def test_times_are_utc_and_quality_signals_are_kept(make_app, write_study, join, exported, request):
    with pytest.MonkeyPatch.context() as patch:
        request.addfinalizer(time.tzset)
        patch.setenv("TZ", "America/Los_Angeles")
        time.tzset()
        answer = {"trial": 1, "side": "left", "response_ms": 812.4}
        answer |= {"input_device": "touch", "lost_focus": True}
        start = datetime.now(UTC) - timedelta(milliseconds=1)
        join(make_app(write_study())).call("answers", {"answers": [answer]})
        (row,) = exported()
    assert row["answered_at"].endswith("Z")
    assert start <= datetime.fromisoformat(row["answered_at"]) <= datetime.now(UTC)
    assert (row["response_ms"], row["input_device"], row["lost_focus"]) == (
        "812.4",
        "touch",
        "true",
    )


def test_awkward_ids_open_in_excel_and_read_back_unchanged(
    make_app, write_study, join, webapp, database_url, tmp_path
):
    ids = ["マグロ", "=1+1", 'a,"b"; c', "007"]
    person = join(make_app(write_study(items=[{"id": name, "label": name} for name in ids])))
    person.answer()
    assert webapp("export", "-o", "out.csv", "--database", database_url).exit_code == 0
    content = (tmp_path / "out.csv").read_bytes()
    assert content.startswith(codecs.BOM_UTF8)
    assert b",=" not in content
    responses = analysis.read_responses(tmp_path / "out.csv")
    assert list(responses["left"]) == [trial["left"] for trial in person.session["plan"]]
    codebook = (tmp_path / "out.codebook.md").read_text(encoding="utf-8")
    header = content.decode("utf-8-sig").partition("\n")[0].split(",")
    assert all(f"| {name} |" in codebook for name in [*header, "マグロ", "badged"])


def test_an_export_is_one_snapshot(make_app, write_study, join, database, exported, monkeypatch):
    monkeypatch.setattr(export, "ROWS_PER_CHUNK", 8)
    app = make_app(write_study())
    first, second, third = (join(app) for _ in range(3))
    first.answer(), second.answer(upto=2), third.answer()
    whole = b"".join(export_csv(database, None))
    stream = export_csv(database, None)
    begun = next(stream) + next(stream)
    second.answer(), third.withdraw(), join(app).answer()
    assert begun + b"".join(stream) == whole
    assert len(exported()) == 24


def test_an_export_streams_in_flat_memory(make_app, write_study, join, database, monkeypatch):
    monkeypatch.setattr(export, "ROWS_PER_CHUNK", 400)
    app = make_app(write_study(questions=200))

    def peak_after(people):
        for _ in range(people):
            join(app).answer()
        tracemalloc.start()
        try:
            assert sum(map(len, export_csv(database, None))) > people * 200 * 50
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak_after(6) * 1.5 > peak_after(30)


def test_studies_are_exported_apart(make_app, write_study, join, webapp, database_url):
    app = make_app(write_study(name="a"), write_study(name="b"))
    join(app, "a").answer(upto=2), join(app, "b").answer()
    ambiguous = webapp("export", "--database", database_url)
    assert ambiguous.exit_code == 2
    assert "--study: a, b" in ambiguous.stderr
    assert webapp("export", "--study", "a", "--database", database_url).stdout.count("\n") == 3


def test_a_failed_export_leaves_the_earlier_file(make_app, database, tmp_path, monkeypatch):
    make_app()
    (folder := tmp_path / "out").mkdir()
    (folder / "responses.csv").write_text("earlier")

    def broken(*_):
        yield b"participant"
        raise OSError

    monkeypatch.setattr(export, "export_csv", broken)
    with pytest.raises(OSError):
        export.write_export(database, None, folder / "responses.csv")
    assert [file.read_text() for file in folder.iterdir()] == ["earlier"]
