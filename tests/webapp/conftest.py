"""Databases, studies, apps and servers. Whatever takes `database_url` runs on both databases."""

import csv
import io
import secrets
import shutil
from contextlib import ExitStack, closing

import pytest
import tomli_w
from click.testing import CliRunner

from analysis import InputError
from tests.webapp.servers import Postgres, Server
from webapp.app import create_app
from webapp.collecting.export import export_csv
from webapp.collecting.registry import register
from webapp.commands import main
from webapp.design.loading import load_studies, load_study
from webapp.hosting import Site
from webapp.storage.database import open_database

SMALL_STUDY = {
    "format": 1,
    "name": "fruit",
    "title": "Fruit",
    "question": "Which do you like better?",
    "consent": "Do you **agree**?",
    "instructions": "Pick one.",
    "debrief": "The badge was assigned at random.",
    "questions": 8,
    "emphasis": {"label": "Popular", "scale": 1.2},
    "arms": [
        {"procedure": "random", "name": "plain"},
        {"procedure": "bandwagon", "name": "badged", "badge": "random", "unbadged_share": 0.25},
    ],
    "items": [{"id": name, "label": name.title()} for name in ("apple", "pear", "plum", "fig")],
}


@pytest.fixture(autouse=True)
def _no_deployment_settings(monkeypatch):
    """A developer's own DATABASE_URL must never be written to."""
    for name in ("DATABASE_URL", "PUBLIC_URL", "PORT"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def postgres():
    if Postgres.find() is None:
        pytest.skip("PostgreSQL is not installed")
    with Postgres(durable=False) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "pairbias.sqlite"
    open_database(str(path), create=True).close()
    return path


@pytest.fixture(scope="session")
def postgresql_template(postgres):
    open_database(url := postgres.new_database(), create=True).close()
    return url


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """A copy of a migrated database, which is quick, unless the test is marked `blank_database`."""
    blank = request.node.get_closest_marker("blank_database")
    template = None if blank else request.getfixturevalue(f"{request.param}_template")
    if request.param == "sqlite":
        if template:
            shutil.copy(template, tmp_path)
        return f"sqlite:///{tmp_path / 'pairbias.sqlite'}"
    postgres = request.getfixturevalue("postgres")
    url = postgres.new_database(template)
    request.addfinalizer(lambda: postgres.drop_database(url))
    return url


@pytest.fixture
def database(database_url):
    with closing(open_database(database_url, create=True)) as database:
        yield database


@pytest.fixture
def write_study(tmp_path):
    """Write a small study of texts. Any top-level key can be replaced, or removed with None."""

    def write(**changes):
        values = {key: value for key, value in (SMALL_STUDY | changes).items() if value is not None}
        path = tmp_path / f"{values.get('name', 'study')}.toml"
        path.write_text(tomli_w.dumps(values), encoding="utf-8")
        return path

    return write


@pytest.fixture
def write_design(write_study):
    """Write a study of format 2 with one arm, which places its cues as `placed` says."""

    def write(placed=None, **changes):
        arms = [{"procedure": "main", "name": "main", "cues": placed or {}}]
        plain = {"format": 2, "emphasis": None, "debrief": "Thank you.", "arms": arms}
        return write_study(**plain | changes)

    return write


@pytest.fixture
def mistakes():
    """What is wrong with a study file, by key."""

    def mistakes(path):
        with pytest.raises(InputError) as raised:
            load_study(path, strict=True)
        return dict(line.strip().split(": ", 1) for line in str(raised.value).splitlines()[1:])

    return mistakes


@pytest.fixture
def make_app(database):
    def make(*paths, allow_bots=True, public_url=None):
        studies = load_studies([str(path) for path in paths])
        for hosted in studies.values():
            register(database, hosted)
        app = create_app(Site(database, studies, allow_bots), public_url)
        app.testing = True
        return app

    return make


@pytest.fixture
def serve(request):
    """Start `webapp serve`: on both databases if the test takes `database_url`, or on SQLite."""
    with ExitStack() as servers:

        def start(*paths, options=(), database_url=None):
            if database_url is None and "database_url" in request.fixturenames:
                database_url = request.getfixturevalue("database_url")
            if database_url is None:
                file = request.getfixturevalue("tmp_path") / "pairbias.sqlite"
                if not file.exists():
                    shutil.copy(request.getfixturevalue("sqlite_template"), file)
                database_url = f"sqlite:///{file}"
            return servers.enter_context(Server(database_url, paths, options))

        yield start


class Person:
    """Someone who takes a study through its HTTP interface."""

    def __init__(self, app, study_name=None):
        self.client = app.test_client(use_cookies=False)
        self.root = f"/s/{study_name or next(iter(app.extensions['site'].studies))}/"
        self.token = secrets.token_urlsafe(32)
        self.session = None

    def call(self, route, body=None, **options):
        headers = {"Authorization": f"Bearer {self.token}", **options.pop("headers", {})}
        if body is not None:
            options["json"] = body
        method = "POST" if options else "GET"
        return self.client.open(self.root + route, method=method, headers=headers, **options)

    def consent(self, **body):
        reply = self.call("consent", body)
        self.session = reply.json if reply.status_code == 200 else None
        return reply

    def send(self, trial, side="left"):
        return self.call("answers", {"answers": [{"trial": trial, "side": side, "response_ms": 9}]})

    def answer(self, upto=None, fail=0):
        """Choose left in the open questions, and fail the first `fail` checks among them."""
        answers = []
        for trial in self.session["plan"][self.session["answered"] : upto]:
            side = trial["instructed"] or "left"
            if trial["instructed"] and (fail := fail - 1) >= 0:
                side = "left" if side == "right" else "right"
            answers.append({"trial": trial["trial"], "side": side, "response_ms": 800})
        reply = self.call("answers", {"answers": answers})
        assert reply.status_code == 200, reply.json
        self.session |= reply.json
        return reply.json

    def withdraw(self):
        return self.call("withdrawal", {})


@pytest.fixture
def visitor():
    """Make someone who has a token but has not consented."""
    return Person


@pytest.fixture
def join():
    def join(app, study_name=None, **consent):
        person = Person(app, study_name)
        reply = person.consent(**consent)
        assert reply.status_code == 200, reply.json
        return person

    return join


@pytest.fixture
def exported(database):
    def exported(study_name=None):
        content = b"".join(export_csv(database, study_name)).decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(content)))

    return exported


@pytest.fixture
def webapp(tmp_path, monkeypatch):
    """Run the `webapp` command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, map(str, arguments), catch_exceptions=False)


@pytest.fixture
def write_clip():
    """Write a short tone or, for .mp4 and .webm, a silent video of one colour."""
    import av
    import numpy as np

    codecs = {".flac": "flac", ".m4a": "aac", ".mp3": "mp3", ".mp4": "h264", ".webm": "vp8"}
    codecs |= {".ogg": "libopus", ".opus": "libopus", ".wav": "pcm_s16le"}

    def write(path, pitch=440, title="", codec=None, size=(64, 48)):
        with av.open(path, "w") as clip:
            clip.metadata["title"] = title
            if path.suffix in (".mp4", ".webm"):
                stream = clip.add_stream(codec or codecs[path.suffix], rate=10)
                stream.cctx.width, stream.cctx.height = size
                pixels = np.full((*size[::-1], 3), (pitch % 256, 120, 160), np.uint8)
                frames = [av.VideoFrame.from_ndarray(pixels) for _ in range(4)]
            else:
                stream = clip.add_stream(codec or codecs[path.suffix], rate=48000, layout="mono")
                tone = 9000 * np.sin(np.arange(19200) * 2 * np.pi * pitch / 48000)
                frames = [av.AudioFrame.from_ndarray(tone[None].astype(np.int16), layout="mono")]
                frames[0].sample_rate = 48000
            for frame in [*frames, None]:
                clip.mux(stream.encode(frame))
        return path

    return write
