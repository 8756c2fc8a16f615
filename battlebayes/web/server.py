"""The application, and running it."""

import ipaddress
import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psutil
import waitress
from flask import Flask, Response, request, send_from_directory
from werkzeug.exceptions import HTTPException

from battlebayes.arena import load_run
from battlebayes.arena.report.writing import PAGE as REPORT_PAGE
from battlebayes.contests.friends import GAMES
from battlebayes.contests.replays import PAGE as BOARD_PAGE
from battlebayes.support.errors import InputError
from battlebayes.support.files import PathLike
from battlebayes.web.engine import Engine
from battlebayes.web.games import games_api
from battlebayes.web.guard import LOCAL, Guard
from battlebayes.web.runs import Runs, runs_pages
from battlebayes.web.shelf import Shelf

PAGE = Path(__file__).with_name("page")
PORT, MOST_BYTES = 8471, 100_000


def make_app(
    run: PathLike | None = None, games: PathLike = GAMES, guard: Guard | None = None, rules: Any = None
) -> Flask:
    """The WSGI application. It writes only under `games`, and reads only there, in `runs` and in `run`."""
    app, engine, guard = Flask(__name__, static_folder=None), Engine(), guard or Guard()
    app.config["MAX_CONTENT_LENGTH"] = MOST_BYTES
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.extensions["engine"] = engine
    app.before_request(guard.admit)
    app.after_request(guard.seal)
    app.register_blueprint(games_api(Shelf(Path(games)), engine), url_prefix="/api")
    app.register_blueprint(runs_pages(Runs(Path("runs"), None if run is None else Path(run), rules), engine))

    @app.get("/")
    def home() -> Response:
        return send_from_directory(PAGE, "app.html")

    @app.get("/<any(app, report, board):part>/<name>")
    def asset(part: str, name: str) -> Response:
        return send_from_directory({"app": PAGE, "report": REPORT_PAGE, "board": BOARD_PAGE}[part], name)

    @app.get("/api/status")
    def status() -> dict[str, bool]:
        return {"compiling": engine.compiling}

    for kind in (InputError, OSError, HTTPException):
        app.register_error_handler(kind, _refusal)
    return app


def _refusal(error: Exception) -> tuple[Any, int, dict[str, str]]:
    if isinstance(error, HTTPException):
        text, status = str(error.description), error.code or 500
    elif isinstance(error, OSError):
        text = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        status = 404 if isinstance(error, FileNotFoundError) else 500
    else:
        text, status = str(error), 400
    if request.path.startswith("/api/"):
        return {"error": text}, status, {}
    return text, status, {"Content-Type": "text/plain; charset=utf-8"}


def serve(
    run: PathLike | None = None,
    *,
    rules: Any = None,
    games: PathLike = GAMES,
    host: str | None = None,
    port: int | None = None,
    browser: bool = True,
    announce: Callable[[str], None] = print,
) -> None:
    """Serve the pages until interrupted, and `announce` their address.

    They are for this machine alone, unless `host` is given: then the address has a secret token, which every
    request needs. The port is by default 8471, or any free one if that is taken. `rules` are those
    of a `run` of your own turn-based game, whose replays then have beliefs.
    """
    start = "/" if run is None else f"/runs/{quote(load_run(run).path.resolve().name)}"
    guard = Guard(host, secrets.token_urlsafe(16)) if host else Guard()
    app, listener = make_app(run, games, guard, rules), _listen(guard.host, port)
    query = f"?token={guard.token}" if guard.token else ""
    addresses = [f"http://{own}:{listener.getsockname()[1]}{start}{query}" for own in _reached_at(guard.host)]
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # Waiting for a turn is no news.
    server = waitress.create_server(app, sockets=[listener], threads=16, max_request_body_size=MOST_BYTES)
    for address in addresses:
        announce(f"Open {address}")
    threading.Thread(target=app.extensions["engine"].warm_up, daemon=True).start()
    if browser:
        threading.Thread(target=webbrowser.open, args=addresses[:1], daemon=True).start()
    server.run()


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from None


def _reached_at(host: str) -> list[str]:
    """For "every interface", this machine's addresses on its networks."""
    if host != "0.0.0.0":
        return [f"[{host}]" if ":" in host else host]
    found = [
        own.address for card in psutil.net_if_addrs().values() for own in card if own.family == socket.AF_INET
    ]
    return [address for address in found if not ipaddress.ip_address(address).is_loopback] or [LOCAL]
