"""The researcher's pages, behind one password."""

from urllib.parse import urlsplit

from flask import Blueprint, Flask

from webapp.researcher import login, views
from webapp.researcher.password import signing_key

PREFIX = "/researcher"


def install(app: Flask) -> None:
    public = urlsplit(app.config["PUBLIC_URL"] or "")
    app.config.update(
        SECRET_KEY=signing_key(app.extensions["site"].database),
        SESSION_COOKIE_NAME="pairbias_researcher",
        # Participants' requests never carry it.
        SESSION_COOKIE_PATH=public.path.rstrip("/") + PREFIX,
        SESSION_COOKIE_SECURE=public.scheme == "https",
        SESSION_COOKIE_SAMESITE="Lax",
        # A form lasts as long as its session, since the progress page stays open for hours.
        WTF_CSRF_TIME_LIMIT=None,
    )
    # The guard belongs to the parent, so a page added to either part cannot go without it.
    researcher = Blueprint("researcher", __name__, url_prefix=PREFIX)
    researcher.before_request(login.guard)
    researcher.register_blueprint(login.blueprint)
    researcher.register_blueprint(views.blueprint)
    app.register_blueprint(researcher)
