"""Logging in and out, and the guard in front of every researcher's page."""

from flask import Blueprint, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf, validate_csrf
from wtforms import ValidationError

from webapp.hosting import current_site
from webapp.researcher import password

MAX_FORM_BYTES = 4 << 10

blueprint = Blueprint("login", __name__)
blueprint.add_app_template_global(generate_csrf, "csrf_token")


def guard() -> ResponseReturnValue | None:
    request.max_content_length = MAX_FORM_BYTES
    logged_in = "login" in session and password.is_logged_in(
        current_site().database, session["login"]
    )
    if not logged_in and request.endpoint != "researcher.login.form":
        return redirect(url_for("researcher.login.form"), 303)
    if request.method not in ("GET", "HEAD", "OPTIONS"):
        try:
            validate_csrf(request.form.get("csrf_token"))
        except ValidationError:
            return render_template("researcher/expired.html"), 400
    return None


@blueprint.route("/login", methods=["GET", "POST"])
def form() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("researcher/login.html")
    try:
        secret = password.log_in(current_site().database, request.form.get("password", ""))
    except password.BusyError:
        problem = "The server is busy. Try again."
        return render_template("researcher/login.html", problem=problem), 429
    if secret is None:
        return render_template("researcher/login.html", problem="That is not the password."), 403
    session.clear()
    session["login"] = secret
    return redirect(url_for("researcher.views.studies"), 303)


@blueprint.post("/logout")
def log_out() -> ResponseReturnValue:
    password.log_out(current_site().database, session["login"])
    session.clear()
    return redirect(url_for(".form"), 303)
