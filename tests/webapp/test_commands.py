import json
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import urlopen

import pytest

import analysis
from tests.webapp.servers import free_port
from webapp.storage.database import open_database


def test_help_loads_nothing_heavy():
    script = "import sys, webapp.commands; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"flask", "sqlalchemy", "pydantic", "numpy", "pandas"}.isdisjoint(loaded)


def test_serve_prints_its_links_and_the_password_only_once(serve, write_study, database_url):
    prolific = {"preset": "prolific", "completed": {"code": "DONE"}}
    server = serve("sushi", write_study(recruiter=prolific), options=["--workers", "2"])
    assert f"Participants: {server.url}/s/sushi/\n" in server.output
    assert f"{server.url}/s/fruit/?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}&" in server.output
    assert f"Researcher:   {server.url}/researcher/\n" in server.output
    urlopen(f"{server.url}/s/fruit/?PROLIFIC_PID=worker77").close()
    assert server.stop() == 0
    server.start()
    assert server.output.count("Password:") == 1
    assert "worker77" not in server.output


def test_a_second_server_cannot_share_the_port(serve, webapp, tmp_path):
    result = webapp("serve", "--port", serve().port)
    assert result.exit_code == 2
    assert "--port" in result.stderr
    assert not (tmp_path / "instance").exists()


def test_a_request_under_way_is_finished_at_shutdown(serve):
    server = serve()
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(
            b"POST /s/sushi/consent HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n"
            b"Authorization: Bearer " + b"t" * 32 + b"\r\nContent-Length: 2\r\n"
            b"Expect: 100-continue\r\n\r\n"
        )
        assert b" 100 " in connection.recv(100)
        server.process.terminate()
        time.sleep(0.3)
        connection.sendall(b"{}")
        assert b" 200 " in connection.recv(100)
    assert server.stop() == 0


def test_a_stopped_servers_file_holds_every_answer_by_itself(serve, webapp, tmp_path):
    server = serve(options=["--allow-bots"])
    webapp("bots", server.url, "--participants", 1)
    server.stop()
    assert [file.name for file in tmp_path.iterdir()] == ["pairbias.sqlite"]
    assert webapp("export", "--database", "pairbias.sqlite").stdout.count("\n") == 51


def test_bots_complete_pass_and_repeat_their_choices(serve, webapp, database_url, exported):
    server = serve(options=["--allow-bots"])
    runs = [
        json.loads(webapp("bots", url, "--participants", 5, "--json").stdout)
        for url in (server.url, f"{server.url}/s/sushi/?lang=ja")
    ]
    assert [run["completed"] for run in runs] == [5, 5]
    rows = exported()
    stored = [[row["participant"], int(row["trial"]), row["chosen"]] for row in rows]
    assert sorted(stored) == sorted(runs[0]["acknowledged"] + runs[1]["acknowledged"])
    assert [row["chosen"] for row in rows[:250]] == [row["chosen"] for row in rows[250:]]
    assert {(r["completed"], r["passed_attention"], r["simulated"]) for r in rows} == {
        ("true",) * 3
    }


def test_bots_print_the_same_on_a_fresh_database(serve, webapp, tmp_path):
    servers = [serve(options=["--allow-bots"], database_url=str(tmp_path / name)) for name in "ab"]
    first, second = (webapp("bots", each.url, "-n", 4, "--json").stdout for each in servers)
    assert first == second
    assert len(json.loads(first)["acknowledged"]) == 200


def test_bots_say_why_they_stopped(serve, webapp):
    server = serve()
    assert "--allow-bots" in webapp("bots", server.url).stderr
    assert "no study at" in webapp("bots", f"{server.url}/s/other/").stderr
    result = webapp("bots", f"127.0.0.1:{free_port()}", "--patience", 0.2, "--json")
    assert "Gave up after 0.2 seconds" in result.stderr
    assert json.loads(result.stdout)["acknowledged"] == []


def test_status_reports_each_arm_and_the_state(make_app, write_study, join, webapp, database_url):
    app = make_app(write_study(quota=10))
    people = [join(app) for _ in range(5)]
    for person, fail in zip(people, [0, 0, 0, 1], strict=False):
        person.answer(fail=fail)
    people[0].withdraw()
    join(app, simulated=True).answer()
    assert webapp("pause", "--database", database_url).stdout == "fruit is paused.\n"
    (study,) = json.loads(webapp("status", "--json", "--database", database_url).stdout)["studies"]
    assert (study["state"], study["consented"], study["usable"]) == ("paused", 5, 2)
    assert study["failure_rate"] == pytest.approx(1 / 3)
    assert (study["withdrawal_rate"], study["bots"]["usable"]) == (0.25, 1)
    assert sum(arm["under_way"] for arm in study["arms"]) == 1
    assert "5 consented, 2 usable" in webapp("status", "--database", database_url).stdout


def test_check_warns_of_a_change_that_serve_would_refuse(
    make_app, write_study, join, webapp, database_url
):
    join(make_app(write_study()))
    assert webapp("check", write_study(quota=9), "--database", database_url).exit_code == 0
    result = webapp("check", write_study(questions=9), "--database", database_url)
    assert "assigned: questions" in result.stderr


def test_check_says_when_it_found_no_database(write_study, webapp):
    result = webapp("check", write_study())
    assert result.exit_code == 0
    assert "no database at" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_gets_one_message(make_app, join, webapp, database_url):
    join(make_app()).answer()
    result = webapp("export", "-o", "/dev/full", "--database", database_url)
    assert (result.exit_code, "No space left" in result.stderr) == (2, True)
    with Path("/dev/full").open("wb") as full:
        command = [sys.executable, "-m", "webapp", "export", "--database", database_url]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_the_demo_leaves_an_export_and_a_report(webapp, tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "sqlite:///real.sqlite")
    (tmp_path / "analysis.py").write_text("raise SystemExit('a script of my own')")
    assert webapp("demo", "--participants", 60).exit_code == 0
    assert {file.name for file in tmp_path.iterdir()} == {"demo", "analysis.py"}
    assert "simulated" in (tmp_path / "demo" / "report.html").read_text(encoding="utf-8").lower()
    effects = analysis.estimate_effects(analysis.read_responses(tmp_path / "demo/responses.csv"))
    (badge,) = effects.query("cue == 'bandwagon'")["estimate"]
    assert badge == pytest.approx(0.3451, abs=0.15)


@pytest.mark.parametrize(
    "address",
    [
        "sqlite://data/x.sqlite",
        "sqlite:x.sqlite",
        "me:secret@localhost/pairbias",
        "localhost:5432/pairbias",
        "host=localhost dbname=pairbias",
    ],
)
def test_a_mistyped_address_is_not_taken_for_a_new_file(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(analysis.InputError, match="Write sqlite:///") as raised:
        open_database(address, create=True)
    assert "secret" not in str(raised.value)
    assert list(tmp_path.iterdir()) == []


def test_an_export_never_replaces_a_backup(make_app, webapp, database_url, tmp_path):
    make_app()
    backup = webapp("backup", "-o", "monday?", "--json", "--database", database_url)
    file = tmp_path / json.loads(backup.stdout)["file"]
    content = file.read_bytes()
    assert "or a backup" in webapp("export", "-o", file, "--database", database_url).stderr
    assert file.read_bytes() == content
    assert webapp("restore", file.name).exit_code == 0


def test_password_and_erase_print_json(make_app, join, webapp, database_url):
    participant = join(make_app()).session["participant"]
    options = ("--json", "--database", database_url)
    assert len(json.loads(webapp("password", *options).stdout)["password"]) >= 20
    erased = webapp("erase", participant, "--yes", *options)
    assert json.loads(erased.stdout) == {"erased": [participant]}
