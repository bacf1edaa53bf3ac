import re

import pytest

from webapp.researcher.password import reset_password


class Researcher:
    def __init__(self, app):
        self.client = app.test_client()

    def get(self, path, **options):
        return self.client.get(f"/researcher/{path}", **options)

    def token(self):
        return re.search(r'name="csrf_token" value="(.+?)"', self.get("login").text)[1]

    def post(self, path, **form):
        return self.client.post(f"/researcher/{path}", data={"csrf_token": self.token(), **form})

    def submit(self, path, **form):
        """Post a form, and follow it to the page that it leads to."""
        return self.client.get(self.post(path, **form).location)

    @property
    def is_logged_in(self):
        return not self.get("").headers.get("Location", "").endswith("/login")


@pytest.fixture
def stranger():
    """Make a visitor of the researcher's pages who has not logged in."""
    return Researcher


@pytest.fixture
def password(database):
    return reset_password(database)


@pytest.fixture
def log_in(password):
    def log_in(app):
        researcher = Researcher(app)
        assert researcher.post("login", password=password).status_code == 303
        return researcher

    return log_in
