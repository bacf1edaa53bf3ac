import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select, update

from analysis import InputError
from webapp.collecting.progress import study_progress
from webapp.collecting.registry import set_state, stored_study
from webapp.limits import RateLimit
from webapp.participant.page import render_page
from webapp.storage.schema import metadata, participants


@pytest.fixture
def progress(database):
    return lambda **options: study_progress(database, stored_study(database, "fruit"), **options)


@pytest.fixture
def everything(database):
    def everything():
        with database.reading() as connection:
            return [connection.execute(select(table)).all() for table in metadata.sorted_tables]

    return everything


SVG = '<svg xmlns="http://www.w3.org/2000/svg"/>'


def config_of(page):
    return json.loads(re.search(r'id="config">(.*?)</script>', page)[1])


def let_leases_expire(database, minutes=16):
    with database.writing() as connection:
        long_ago = datetime.now(UTC) - timedelta(minutes=minutes)
        connection.execute(update(participants).values(seen_at=long_ago))


def test_no_get_stores_anything_or_sets_a_cookie(make_app, write_study, visitor, everything):
    app = make_app(write_study(recruiter={"id_parameter": "id"}))
    before, someone = everything(), visitor(app)
    replies = [someone.call(route) for route in ("", "?id=W1", "session", "consent", "bots")]
    replies += [someone.client.get(path) for path in ("/", "/health")]
    assert everything() == before
    replies += [someone.consent(worker_id="W1"), someone.send(1)]
    assert [reply.status_code for reply in replies] == [200, 200, 401, 405, 200, 302, 200, 200, 200]
    assert not any("Set-Cookie" in reply.headers for reply in replies)


def test_a_preview_shows_its_arm_and_never_counts(make_app, everything):
    app = make_app()
    before = everything()
    with app.test_request_context():
        hosted = app.extensions["site"].studies["sushi"]
        page, _ = render_page(hosted, hosted.study.arms[3])
    assert sum(bool(trial["emphasized"]) for trial in config_of(page)["preview"]["plan"]) == 48
    assert everything() == before


def test_a_repeated_consent_takes_no_second_place(make_app, write_study, join, progress):
    person = join(make_app(write_study()))
    first = person.session
    assert person.consent().json == first
    assert progress().consented == 1


def test_consent_is_recorded_with_its_time_and_version(make_app, write_study, visitor, database):
    app = make_app(write_study(languages=["en", "ja"], consent={"en": "Yes?", "ja": "同意?"}))
    someone = visitor(app)
    english, japanese = (
        config_of(someone.call(f"?lang={code}").text)["consent_version"] for code in ("en", "ja")
    )
    assert (
        someone.consent(language="ja", consent_version=english).json["error"] == "consent_changed"
    )
    assert someone.consent(language="fr").status_code == 400
    start = datetime.now(UTC)
    someone.consent(language="ja", consent_version=japanese)
    with database.reading() as connection:
        row = connection.execute(select(participants)).one()
    assert (row.language, row.consent_version) == ("ja", japanese)
    assert start <= row.consented_at <= datetime.now(UTC)


def test_neither_tokens_nor_addresses_are_stored(make_app, write_study, visitor, everything):
    someone = visitor(make_app(write_study()))
    assert someone.call("consent", {}, environ_base={"REMOTE_ADDR": "192.0.2.77"}).json["plan"]
    assert someone.token not in str(everything())
    assert "192.0.2.77" not in str(everything())


def test_ties_between_arms_are_broken_at_random(make_app, write_study, join, database):
    app = make_app(write_study())
    for _ in range(60):
        join(app)
    with database.reading() as connection:
        arms = connection.scalars(select(participants.c.arm).order_by(participants.c.id)).all()
    assert set(zip(arms[::2], arms[1::2], strict=True)) == {
        ("plain", "badged"),
        ("badged", "plain"),
    }


def test_unequal_quotas_fill_in_proportion(make_app, write_study, join, progress):
    arms = [{"procedure": "random", "name": name, "quota": n} for name, n in [("a", 4), ("b", 12)]]
    app = make_app(write_study(arms=arms))
    for _ in range(8):
        join(app)
    assert [arm.consented for arm in progress().arms] == [2, 6]


def test_a_failed_check_or_a_withdrawal_frees_the_place(make_app, write_study, join, visitor):
    app = make_app(write_study(quota=1))
    fails, withdraws = join(app), join(app)
    withdraws.answer()
    for leave in (lambda: fails.answer(upto=3, fail=1), withdraws.withdraw):
        assert visitor(app).consent().json["error"] == "full"
        assert config_of(visitor(app).call("").text)["state"] == "full"
        leave()
        join(app)
    assert fails.answer()["ending"]["outcome"] == "completed"


def test_an_expired_lease_frees_the_place_and_its_holder_may_still_finish(
    make_app, write_study, join, visitor, database, progress
):
    app = make_app(write_study(quota=1))
    late, slow = join(app), join(app)
    late.answer(upto=1)
    let_leases_expire(database)
    slow.send(1)  # which renews the lease
    assert progress().drop_out_rate == 1
    join(app).answer()
    assert visitor(app).consent().json["error"] == "full"
    assert late.answer()["ending"]["code"]
    assert progress().usable == 2


def test_a_place_with_no_answer_lapses_soon_and_is_lost_once_refilled(
    make_app, write_study, join, visitor, database, progress, exported
):
    turned_away = {"code": "FULL", "redirect": "https://r.example/{worker_id}"}
    recruiter = {"id_parameter": "id", "turned_away": turned_away}
    app = make_app(write_study(quota=2, recruiter=recruiter))
    idle = [join(app, entry={"id": f"idle{number}"}) for number in range(4)]
    idle.pop().answer(upto=1)
    let_leases_expire(database, minutes=4)
    refused = visitor(app).consent(entry={"id": "late"}).json
    assert refused["ending"] == {"code": "FULL", "redirect": "https://r.example/late"}
    let_leases_expire(database, minutes=6)
    assert [sum(arm.under_way for arm in progress().arms), progress().full] == [1, False]

    for number in range(3):
        join(app, entry={"id": f"second{number}"}).answer()
    for number, person in enumerate(idle):
        for reply in person.call("start", {}), person.send(1):
            assert (reply.status_code, reply.json["error"]) == (409, "full")
            assert reply.json["ending"]["redirect"] == f"https://r.example/idle{number}"
    assert len(exported()) == 1 + 3 * 8


def test_a_lapsed_place_that_is_still_free_is_taken_back(
    make_app, write_study, join, visitor, database
):
    app = make_app(write_study(quota=1))
    by_start, by_answer = join(app), join(app)
    let_leases_expire(database)
    assert [by_start.call("start", {}).status_code, by_answer.send(1).status_code] == [200, 200]
    assert visitor(app).consent().json["error"] == "full"


def test_answers_given_in_an_outage_after_starting_are_never_refused(
    make_app, write_study, join, database
):
    app = make_app(write_study(quota=1))
    offline, idle = join(app), join(app)
    offline.call("start", {})
    let_leases_expire(database)
    join(app).answer(), join(app).answer()
    set_state(database, "fruit", "closed")
    assert idle.call("start", {}).json["error"] == "closed"
    assert offline.answer()["ending"]["code"]


def test_someone_who_failed_a_check_is_still_under_way_and_can_drop_out(
    make_app, write_study, join, database, progress, webapp, database_url
):
    def counts():
        arm = max(progress().arms, key=lambda arm: arm.consented)
        return arm.consented, arm.under_way, arm.dropped_out, arm.failed

    join(make_app(write_study())).answer(upto=4, fail=1)
    assert counts() == (1, 1, 0, 1)
    assert "1 are still under way" in webapp("payments", "--database", database_url).stderr
    let_leases_expire(database)
    assert counts() == (1, 0, 1, 1)


@pytest.mark.parametrize("state", ["paused", "closed"])
def test_a_stopped_study_lets_those_under_way_finish(
    make_app, write_study, join, visitor, database, state
):
    app = make_app(write_study(recruiter={"ask_id": True}))
    join(app, worker_id="W1")
    set_state(database, "fruit", state)
    app = make_app(write_study(recruiter={"ask_id": True}))  # a restart does not open it
    assert visitor(app).consent(worker_id="W2").json["error"] == state
    assert join(app, worker_id="W1").answer()["ending"]["outcome"] == "completed"
    set_state(database, "fruit", "open")
    join(app, worker_id="W2")


def test_bots_need_leave_and_never_take_a_persons_place(make_app, write_study, join, visitor):
    path = write_study(quota=1, recruiter={"ask_id": True})
    bot = visitor(make_app(path, allow_bots=False))
    assert [bot.consent(simulated=True).status_code, bot.call("bots").status_code] == [403, 403]
    app = make_app(path)
    for worker_id in "W1", "W2":
        join(app, simulated=True, worker_id=worker_id).answer()
    assert visitor(app).consent(simulated=True).json["error"] == "full"
    assert [join(app, worker_id=name).session["answered"] for name in ("W1", "W2")] == [0, 0]


def test_only_bots_can_choose_their_plan(make_app, join):
    app = make_app()

    def first_pairs(**consent):
        plans = (join(app, seed=1, **consent).session["plan"] for _ in range(5))
        return {tuple(frozenset((t["left"], t["right"])) for t in plan[:8]) for plan in plans}

    assert len(first_pairs()) == 5
    assert len(first_pairs(simulated=True)) < 5


def test_a_classroom_fits_behind_one_address_and_a_flood_does_not(make_app, write_study, visitor):
    app = make_app(write_study(), public_url="https://study.example")
    limit = app.extensions["site"].consent_limit
    assert all(limit.allows("192.0.2.1") for _ in range(999))

    def consent_from(forwarded):
        return visitor(app).call("consent", {}, headers={"X-Forwarded-For": forwarded}).status_code

    sources = ["192.0.2.1", "192.0.2.1", "192.0.2.9, 192.0.2.1", "192.0.2.2"]
    assert list(map(consent_from, sources)) == [200, 429, 429, 200]


def test_the_limit_on_consents_starts_afresh_each_minute(monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 0)
    limit = RateLimit(1)
    assert [limit.allows("a"), limit.allows("a")] == [True, False]
    monkeypatch.setattr("time.monotonic", lambda: 60)
    assert limit.allows("a")


def test_the_design_is_frozen_once_a_person_has_joined(make_app, write_study, join, database):
    join(make_app(write_study())).send(1)
    items = [{"id": name, "label": name.title()} for name in ("pear", "apple", "plum", "fig")]
    for key, value in {
        "questions": 9,
        "items": items,
        "consent": "Other words.",
        "tie": "Neither",
        "arms": [{"procedure": "random", "name": "plain"}],
    }.items():
        with pytest.raises(InputError, match=rf"assigned: {key}\..*another name"):
            make_app(write_study(**{key: value}))
    assert stored_study(database, None).questions == 8
    make_app(write_study(name="fruit-2", questions=9))


def test_a_changed_picture_is_a_changed_design(make_app, write_study, join, tmp_path):
    picture = tmp_path / "a.svg"
    picture.write_text(SVG)
    items = [{"id": "a", "label": "A", "picture": "a.svg"}, {"id": "b", "label": "B"}]
    person = join(make_app(write_study(items=items)))
    (url,) = (
        person.root + one["url"] for one in person.session["plan"][0]["options"] if one["url"]
    )
    assert person.client.get(url).status_code == 200
    picture.write_text(SVG.replace("/>", "><g/></svg>"))
    assert person.client.get(url).status_code == 409
    with pytest.raises(InputError, match="assigned: pictures"):
        make_app(write_study(items=items))


def test_a_raised_quota_reaches_every_instance(make_app, write_study, join, visitor):
    app = make_app(write_study(quota=1))
    join(app), join(app)
    assert visitor(app).consent().json["error"] == "full"
    make_app(write_study(quota=2, lease_minutes=30, recruiter={"completed": {"code": "X"}}))
    join(app)


def test_bots_do_not_freeze_the_design(make_app, write_study, join, visitor, exported):
    outdated = make_app(write_study())
    join(outdated, simulated=True).answer()
    make_app(write_study(quota=5))
    assert len(exported()) == 8
    assert len(join(make_app(write_study(questions=9))).session["plan"]) == 9
    assert exported() == []
    assert visitor(outdated).consent().status_code == 503
