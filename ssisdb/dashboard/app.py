"""The web application: its pages, its guards and its error pages."""

import secrets
from collections.abc import Sequence

from flask import Flask, Response, render_template, request
from flask.sessions import SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, SecurityError

from ssisdb.catalog.codes import Status
from ssisdb.dashboard import executions, formats, inventory, sign_in
from ssisdb.dashboard.sessions import Sessions
from ssisdb.errors import SsisError

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class _Cookies(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        """Behind a proxy, only the browser knows whether it speaks HTTPS."""
        return (request.origin or "").startswith("https:")


def create_app(sessions: Sessions, names: Sequence[str]) -> Flask:
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=secrets.token_bytes(),
        SESSION_COOKIE_SAMESITE="Lax",
        # Else a page elsewhere could point its own name at this address, and try passwords.
        TRUSTED_HOSTS=["127.0.0.1", "localhost", *names],
    )
    app.session_interface = _Cookies()
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(formats.FILTERS)
    app.jinja_env.globals.update(Status=Status, with_arguments=formats.with_arguments)
    app.extensions["sessions"] = sessions
    for module in (sign_in, executions, inventory):
        app.register_blueprint(module.pages)
    app.after_request(_protect)
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(SsisError, _catalog_failure)
    return app


def _protect(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _refusal(error: HTTPException) -> ResponseReturnValue:
    if isinstance(error, SecurityError):
        return Response("The dashboard is not served under this name. See --allow-host.\n", 400, mimetype="text/plain")
    return render_template("error.html", title=error.name, text=error.description), error.code or 500


def _catalog_failure(error: SsisError) -> ResponseReturnValue:
    if sign_in.is_refused_login(error):
        return sign_in.leave()  # Else a live page would try the old password until the login is locked.
    return render_template("error.html", title="The catalog did not answer", text=str(error)), 503
