"""Signing in and out. Every other page needs a viewer."""

from urllib.parse import urlsplit

from flask import Blueprint, abort, current_app, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from ssisdb.catalog.connection import CatalogError
from ssisdb.dashboard.sessions import Sessions, Viewer
from ssisdb.errors import SsisError

LONGEST_CREDENTIAL = 128  # SQL Server's limit for a login's name and password
_LOGIN_REFUSALS = (18456, 18470, 18486, 18487, 18488)  # wrong, disabled, locked, expired, to be changed

pages = Blueprint("sign_in", __name__)


def viewer() -> Viewer:
    signed_in: Viewer = g.viewer
    return signed_in


def is_refused_login(error: SsisError) -> bool:
    return isinstance(error, CatalogError) and error.number in _LOGIN_REFUSALS


def _sessions() -> Sessions:
    sessions: Sessions = current_app.extensions["sessions"]
    return sessions


@pages.before_app_request
def require_viewer() -> ResponseReturnValue | None:
    if request.routing_exception or request.endpoint == "static":
        return None
    if request.method == "POST" and urlsplit(request.origin or request.host_url).netloc != request.host:
        abort(403, "This form was sent from another site.")
    g.viewer = _sessions().find(session.get("key", ""))
    if g.viewer or request.blueprint == pages.name:
        return None
    return redirect(url_for("sign_in.form", next=request.full_path.rstrip("?")))


@pages.get("/sign-in")
def form() -> str:
    return render_template("sign_in.html")


@pages.post("/sign-in")
def enter() -> ResponseReturnValue:
    login, password, ticket = (request.form.get(name, "") for name in ("login", "password", "ticket"))
    try:
        if not ticket and not (0 < len(login) <= LONGEST_CREDENTIAL and len(password) <= LONGEST_CREDENTIAL):
            raise SsisError(f"Give a login and its password, each of at most {LONGEST_CREDENTIAL} characters.")
        key = _sessions().redeem(ticket) if ticket else _sessions().sign_in(login, password)
    except SsisError as error:
        problem = "The server refused this login or its password." if is_refused_login(error) else str(error)
        return render_template("sign_in.html", problem=problem, login=login), 403
    _sessions().sign_out(session.get("key", ""))
    session["key"] = key
    # Only a path that starts with exactly one slash stays on this site.
    return redirect("/" + "".join(filter(str.isprintable, request.args.get("next", ""))).lstrip("/\\ "), 303)


@pages.post("/sign-out")
def leave() -> ResponseReturnValue:
    _sessions().sign_out(session.pop("key", ""))
    return redirect(url_for("sign_in.form"), 303)
