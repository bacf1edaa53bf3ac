"""The runs of benchmarks/faults.py, at a small size."""

import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and prlimit")


@pytest.fixture
def faults():
    from benchmarks import faults

    return faults


def test_every_acknowledged_answer_survives_sigkill_and_everyone_resumes(faults, database_url):
    assert faults.kills(database_url, times=2) == []


def test_every_acknowledged_answer_survives_a_postgresql_crash(faults, postgres):
    assert faults.restarts(postgres, times=1) == []


def test_a_failed_write_gives_no_acknowledgement_and_no_code(faults, database_url):
    assert faults.failing_writes(database_url) == []


def test_a_rush_on_two_instances_fills_the_arms_to_within_one(faults, database_url):
    assert faults.rush(database_url, instances=2, people=63) == []


def test_every_arm_reaches_its_quota_though_many_leave_or_fail(faults, database_url):
    assert faults.attrition(database_url, quota=4) == []


def test_one_worker_id_or_answer_sent_twenty_times_at_once_has_one_effect(faults, database_url):
    assert faults.duplicates(database_url, instances=2) == []


def test_a_backup_taken_under_load_restores_serves_and_exports(faults, database_url, request):
    on_sqlite = database_url.startswith("sqlite")
    restored = (
        f"{database_url}2" if on_sqlite else request.getfixturevalue("postgres").new_database()
    )
    assert faults.backup_under_load(database_url, restored) == []
