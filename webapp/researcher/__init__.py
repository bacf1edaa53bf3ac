"""The researcher's pages, behind one password."""

from urllib.parse import urlsplit

from flask import Blueprint, Flask, current_app, render_template

from webapp.researcher import login, people, views
from webapp.researcher.password import signing_key
from webapp.storage.database import UNAVAILABLE, first_line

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
    # The guard belongs to the parent, so a page added to any part cannot go without it.
    researcher = Blueprint("researcher", __name__, url_prefix=PREFIX)
    researcher.before_request(login.guard)
    for failure in UNAVAILABLE:
        researcher.register_error_handler(failure, _unavailable)
    for part in (login, people, views):
        researcher.register_blueprint(part.blueprint)
    app.register_blueprint(researcher)


def _unavailable(error: Exception) -> tuple[str, int]:
    current_app.logger.error("The database failed: %s", first_line(error))
    return render_template("researcher/unavailable.html"), 503
