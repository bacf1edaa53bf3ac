"""A real server under crashes, full disks, races, stalled clients and locked databases."""

import json
import secrets
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest

from tests.webapp import faults
from tests.webapp.servers import PGBOUNCER, pooled
from webapp.bots.crowd import Bots
from webapp.gateway import BODY_SECONDS, REPLY_SECONDS
from webapp.storage.database import open_database

# Twice what the manual promises, since the machine may be busy.
PATIENCE = 2 * (BODY_SECONDS + REPLY_SECONDS)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and prlimit")


def post(server, route, token, body):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)) as connection:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        connection.request(
            "POST",
            f"/s/sushi/{route}",
            body if isinstance(body, bytes) else json.dumps(body),
            headers,
        )
        reply = connection.getresponse()
        return reply.status, json.loads(reply.read())


def test_every_acknowledged_answer_survives_sigkill_and_everyone_resumes(database_url):
    assert faults.kills(database_url, times=2) == []


def test_every_acknowledged_answer_survives_a_postgresql_crash(postgres):
    assert faults.restarts(postgres, times=1) == []


def test_a_failed_write_gives_no_acknowledgement_and_no_code(database_url):
    assert faults.failing_writes(database_url) == []


@pytest.mark.blank_database
def test_a_rush_on_two_instances_fills_the_arms_to_within_one(database_url):
    assert faults.rush(database_url, instances=2, people=63) == []


def test_every_arm_reaches_its_quota_though_many_leave_or_fail(database_url):
    assert faults.attrition(database_url, quota=4) == []


def test_one_worker_id_or_answer_sent_twenty_times_at_once_has_one_effect(database_url):
    assert faults.duplicates(database_url, instances=2) == []


def test_a_backup_taken_under_load_restores_serves_and_exports(database_url, request):
    on_sqlite = database_url.startswith("sqlite")
    restored = (
        f"{database_url}2" if on_sqlite else request.getfixturevalue("postgres").new_database()
    )
    assert faults.backup_under_load(database_url, restored) == []


def test_stalled_clients_and_a_locked_database_leave_nobody_without_a_reply(serve, database):
    server, token = serve(), secrets.token_urlsafe(32)
    answer = {"answers": [{"trial": 1, "side": "left", "response_ms": 1}]}
    lock = "SELECT 1" if database.is_sqlite else "LOCK TABLE participants IN EXCLUSIVE MODE"
    with ExitStack() as stack:
        stalled = [
            stack.enter_context(
                socket.create_connection(("127.0.0.1", server.port), timeout=PATIENCE)
            )
            for _ in range(100)
        ]
        for connection in stalled:
            connection.sendall(
                b"POST /s/sushi/answers HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\n{"
            )
        assert post(server, "consent", token, {})[0] == 200

        requests = [("consent", secrets.token_urlsafe(32), {}) for _ in range(18)]
        requests += [("answers", token, answer)] * 18
        with database.writing() as connection, ThreadPoolExecutor(40) as pool:
            connection.exec_driver_sql(lock)
            health = pool.submit(faults.health, server)
            replies = list(pool.map(lambda request: post(server, *request), requests))
            assert health.result() == 503
        assert {(status, reply["error"]) for status, reply in replies} == {(503, "unavailable")}
        assert {connection.recv(12) for connection in stalled} == {b"HTTP/1.1 408"}
    assert post(server, "answers", token, answer) == (200, {"answered": 1, "ending": None})


def test_a_real_server_refuses_answers_as_the_application_does(serve):
    server, token = serve(), secrets.token_urlsafe(32)
    post(server, "consent", token, {})
    late = {"answers": [{"trial": 2, "side": "left", "response_ms": 1}]}
    sent = [(token, late), ("x" * 32, late), (token, {"answers": 1}), (token, b" " * 70_000)]
    replies = [post(server, "answers", *each) for each in sent]
    assert [(status, reply["error"]) for status, reply in replies] == [
        (409, "out_of_order"),
        (401, "unknown_token"),
        (400, "malformed"),
        (413, "malformed"),
    ]
    assert replies[2][1]["message"].startswith("answers:")


@pytest.mark.skipif(PGBOUNCER is None, reason="PgBouncer is not installed")
def test_a_transaction_pooler_changes_nothing(postgres, serve, webapp):
    direct = postgres.new_database()
    with closing(open_database(direct, create=True)) as database, database.writing() as connection:
        for setting in "synchronous_commit = off", "default_transaction_isolation = serializable":
            connection.exec_driver_sql(f"ALTER DATABASE {direct.rpartition('/')[2]} SET {setting}")
    with pooled(direct) as url:
        server = serve(options=["--allow-bots"], database_url=url)
        assert Bots(server.url, 16, patience=0, answers_per_request=5).run().completed == 16
        with closing(open_database(url)) as database, database.writing() as connection:
            shown = ("SHOW synchronous_commit", "SHOW transaction_isolation")
            assert [connection.exec_driver_sql(ask).scalar() for ask in shown] == [
                "on",
                "read committed",
            ]
        export = webapp("export", "--database", url).stdout
    assert export.count("\n") == 1 + 16 * 50
    assert export == webapp("export", "--database", direct).stdout
