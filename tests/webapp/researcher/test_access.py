from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from sqlalchemy import select, update
from werkzeug.security import generate_password_hash

from webapp.collecting.progress import study_progress
from webapp.collecting.registry import stored_study
from webapp.researcher import password as passwords
from webapp.storage.schema import credentials


def researcher_routes(app):
    """Every method and address in the URL map that is not meant for participants."""
    values = {"name": "fruit", "state": "closed", "filename": "ledger.csv"}
    for rule in app.url_map.iter_rules():
        public = rule.rule in ("/", "/health") or rule.rule.startswith(("/s/", "/static/"))
        if not public and rule.rule != "/researcher/login":
            address = rule.build(values, append_unknown=False)[1]
            yield from ((method, address) for method in rule.methods)


def test_every_researcher_route_refuses_an_anonymous_visitor(make_app, write_study, stranger):
    app = make_app(write_study())
    visitor, routes = stranger(app), list(researcher_routes(app))
    assert len(routes) > 25
    for method, address in routes:
        reply = visitor.client.open(address, method=method, data={"csrf_token": visitor.token()})
        assert (reply.status_code, reply.location) == (303, "/researcher/login"), address


def test_every_form_needs_this_sessions_csrf_token(
    database, make_app, write_study, log_in, stranger, password
):
    app = make_app(write_study())
    researcher = log_in(app)
    posts = [address for method, address in researcher_routes(app) if method == "POST"]
    for address in [*posts, "/researcher/login"]:
        for form in ({}, {"csrf_token": stranger(app).token()}):
            reply = researcher.client.post(address, data=form | {"password": password})
            assert reply.status_code == 400, address
    assert researcher.is_logged_in
    assert study_progress(database, stored_study(database, None)).state == "open"


def test_password_is_generated_once_and_stored_hashed(database, make_app, write_study, stranger):
    visitor = stranger(make_app(write_study()))
    assert visitor.post("login", password="").status_code == 403  # there is no default
    with ThreadPoolExecutor(3) as instances:
        (password,) = filter(None, instances.map(passwords.ensure_password, [database] * 3))
    assert passwords.ensure_password(database) is None
    with database.reading() as connection:
        assert password not in str(connection.execute(select(credentials)).all())
    visitor.post("login", password=f" {password}\n")
    assert visitor.is_logged_in


def test_reset_ends_every_login_and_the_old_password(
    database_url, make_app, write_study, log_in, password, webapp
):
    researcher = log_in(make_app(write_study()))
    new = webapp("password", "--database", database_url).stdout.strip()
    assert not researcher.is_logged_in
    assert researcher.post("login", password=password).status_code == 403
    assert researcher.post("login", password=new).status_code == 303


def test_login_holds_on_every_instance_until_logging_out(make_app, write_study, log_in, stranger):
    researcher = log_in(make_app(write_study()))
    cookie = researcher.client.get_cookie("pairbias_researcher", path="/researcher")
    elsewhere = stranger(make_app(write_study()))
    elsewhere.client.set_cookie(cookie.key, cookie.value, path=cookie.path)
    assert elsewhere.is_logged_in
    researcher.post("logout")
    assert not elsewhere.is_logged_in


def test_login_expires(make_app, write_study, log_in, monkeypatch):
    monkeypatch.setattr(passwords, "LOGIN_LIFETIME", timedelta(0))
    assert not log_in(make_app(write_study())).is_logged_in


def test_wrong_passwords_never_lock_the_researcher_out(make_app, write_study, stranger, password):
    app = make_app(write_study())
    guesser = stranger(app)
    assert {guesser.post("login", password=f"{n:024x}").status_code for n in range(40)} == {403}
    assert stranger(app).post("login", password=password).status_code == 303
    assert len(bytes.fromhex(password)) * 8 == 96


def test_password_stored_with_a_slow_hash_still_opens_and_gets_a_quick_one(
    database, make_app, write_study, stranger, password
):
    stored = credentials.c.name == "password_hash"
    with database.writing() as connection:
        slow = generate_password_hash(password, "scrypt")
        connection.execute(update(credentials).where(stored).values(value=slow))
    app = make_app(write_study())
    attempts = ["wrong", password, password, "wrong"]
    statuses = [stranger(app).post("login", password=one).status_code for one in attempts]
    assert statuses == [403, 303, 303, 403]
    with database.reading() as connection:
        assert "scrypt" not in connection.scalar(select(credentials.c.value).where(stored))


def test_cookie_and_headers_are_strict_behind_https(make_app, write_study, stranger):
    reply = stranger(make_app(write_study(), public_url="https://example.org/lab")).get("login")
    flags = set(reply.headers["Set-Cookie"].split("; ")[1:])
    assert flags == {"Secure", "HttpOnly", "SameSite=Lax", "Path=/lab/researcher"}
    assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]
    assert reply.headers["Cache-Control"] == "no-store"
    assert 'action="/lab/researcher/login"' in reply.text
