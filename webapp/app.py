"""The Flask application."""

from collections.abc import Iterable
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response
from werkzeug.middleware.proxy_fix import ProxyFix

from webapp import researcher
from webapp.assets import compress, serve_static_files
from webapp.collecting.refusal import RefusedError
from webapp.hosting import Site
from webapp.limits import MAX_BODY_BYTES
from webapp.participant import api, page, stimuli
from webapp.storage.database import UNAVAILABLE, first_line

DEFAULT_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; "
    "media-src 'self' blob:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    # Links carry worker ids.
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def create_app(site: Site, public_url: str | None = None) -> Flask:
    """Serve studies that are already registered. `public_url` is the address of a proxy."""
    app = Flask("webapp", static_folder=None)
    app.config.update(PUBLIC_URL=public_url, MAX_CONTENT_LENGTH=MAX_BODY_BYTES)
    app.extensions["site"] = site
    serve_static_files(app)
    app.register_blueprint(page.blueprint)
    app.register_blueprint(stimuli.blueprint)
    app.register_blueprint(api.blueprint)
    researcher.install(app)

    @app.get("/health")
    def health() -> dict[str, str]:
        site.health.submit(next(iter(site.studies))).result()
        return {"status": "ok"}

    def unavailable(error: Exception) -> tuple[dict[str, object], int]:
        app.logger.error("The database failed: %s", first_line(error))
        return api.refusal(RefusedError("unavailable"))

    for failure in UNAVAILABLE:
        app.register_error_handler(failure, unavailable)

    @app.after_request
    def finish(response: Response) -> Response:
        present = set(response.headers.keys())
        for name, value in DEFAULT_HEADERS.items():
            if name not in present:
                response.headers.add(name, value)
        compress(response)
        return response

    if public_url:
        app.wsgi_app = _behind_proxy(app.wsgi_app, public_url)  # type: ignore[assignment]
    return app


def _behind_proxy(application: WSGIApplication, public_url: str) -> WSGIApplication:
    """Take links from the public address, and only the client's address from the proxy."""
    public = urlsplit(public_url)
    prefix = public.path.rstrip("/")

    def as_public(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ["wsgi.url_scheme"] = public.scheme
        environ.update(HTTP_HOST=public.netloc, SCRIPT_NAME=prefix)
        return application(environ, start_response)

    return ProxyFix(as_public, x_for=1, x_proto=0)
