"""Serve the workbench to this machine's own browser, and to nobody else."""

import os
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict
from inspect import signature
from typing import Any, Protocol
from urllib.parse import urljoin

from jinja2 import TemplateNotFound

from rulegen.errors import OptionError, RulegenError

try:
    from flask import Blueprint, Flask, Response, abort, redirect, request
    from werkzeug.exceptions import HTTPException
    from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server
except ImportError as error:
    raise RulegenError(
        "The workbench needs Flask, which is rulegen's extra `serve`: pip install flask"
    ) from error

from rulegen.evaluation.weights import weight_column
from rulegen.exporters.registry import TARGETS
from rulegen.files import PathLike
from rulegen.limits import MAX_RULES_BYTES
from rulegen.options import check_keywords, specs_of
from rulegen.pages.rendering import asset, render
from rulegen.pages.table_evaluation import EvaluationTable
from rulegen.pages.workbench.actions import Workbench
from rulegen.pages.workbench.holdout import WorkbenchTables
from rulegen.pages.workbench.panels import TABS, Controls
from rulegen.tables import ReadOptions

LOOPBACK = "127.0.0.1"
_PORTS = range(20_000, 30_000)  # below those that systems hand out by themselves
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Opening(Protocol):
    """A page that stands before the workbench until it has made a file for it."""

    key: str
    workbench: Workbench | None

    def page(self) -> str: ...


def serve(
    path: PathLike,
    table: Any = None,
    *,
    target: str | None = None,
    decision: str | None = None,
    weights: str | None = None,
    frequency: str | None = None,
    holdout: Any = None,
    port: int = 0,
    browser: bool = True,
    announce: Callable[[str], None] = print,
    **reading: Any,
) -> None:
    """Run the workbench for a .rules file until interrupted. `announce` is given its address."""
    check_keywords(reading, {*signature(serve).parameters, *specs_of(ReadOptions)} - {"reading"})
    if table is None and holdout is not None:
        raise OptionError("--holdout needs a table to set beside it.")
    tables = None if table is None else read_tables(table, target, weights, frequency, holdout, **reading)
    run_server(Workbench(path, tables, decision, ReadOptions(**reading).exact_text), port, browser, announce)


def read_tables(
    table: Any, target: str | None, weights: str | None, frequency: str | None, holdout: Any, **reading: Any
) -> WorkbenchTables:
    whole = EvaluationTable(table, target, weight_column(weights, frequency), ReadOptions(**reading))
    return WorkbenchTables(whole, holdout)


def run_server(site: Workbench | Opening, port: int, browser: bool, announce: Callable[[str], None]) -> None:
    # Other users can see a browser's command line, so it gets an address that works only once.
    ticket = secrets.token_urlsafe(16)
    server, address = listen(site, port, [ticket] if browser else [])
    announce(address)
    if browser:
        # In a thread, because some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[urljoin(address, f"/{ticket}")], daemon=True).start()
    server.serve_forever()


def listen(
    site: Workbench | Opening, port: int = 0, tickets: Iterable[str] = ()
) -> tuple[BaseWSGIServer, str]:
    """A server that is ready to run, and its address. Port 0 is any free one."""
    if isinstance(site, Workbench):
        site.prepare()
    # Other users of this machine can reach loopback too, but they cannot guess the address.
    secret = secrets.token_urlsafe(16)
    with _listener(port, site.file.key if isinstance(site, Workbench) else site.key) as listener:
        app = application(site, secret, tickets)
        server = make_server(LOOPBACK, port, app, threaded=True, request_handler=_Quiet, fd=listener.fileno())
        return server, f"http://{LOOPBACK}:{listener.getsockname()[1]}/{secret}/"


def _listener(port: int, key: str) -> socket.socket:
    """A browser keeps drafts by port, so a file gets the same one at every start if that is free."""
    if not port:
        with suppress(OSError):
            return socket.create_server((LOOPBACK, _PORTS[int(key, 16) % len(_PORTS)]))
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise RulegenError(f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}.") from error


def application(site: Workbench | Opening, secret: str, tickets: Iterable[str] = ()) -> Flask:
    """Everything is served under `/secret/`. Each ticket leads there once."""
    unused = {f"/{ticket}": f"/{secret}/" for ticket in tickets}
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 6 * MAX_RULES_BYTES  # three texts, with JSON's escapes
    app.register_blueprint(_routes(site), url_prefix=f"/{secret}")

    @app.before_request
    def check_request() -> Any:
        # A site whose name is made to resolve to loopback still sends that name as the host.
        if request.host.partition(":")[0] not in (LOOPBACK, "localhost"):
            abort(403, "The workbench answers only to 127.0.0.1 and localhost.")
        is_own = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        if not is_own or request.origin not in (None, f"http://{request.host}"):
            abort(
                403, "The workbench takes no request from another site. Paste its address into the browser."
            )
        if home := unused.pop(request.path, None):
            return redirect(home)
        if not secrets.compare_digest(request.path.split("/")[1].encode(), secret.encode()):
            abort(403, "Open the whole address that rulegen serve printed.")
        return None

    @app.after_request
    def add_security_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def http_error(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")

    @app.errorhandler(RulegenError)
    def user_error(error: RulegenError) -> Response:
        return Response(str(error), 422, mimetype="text/plain")

    return app


def _routes(site: Workbench | Opening) -> Blueprint:
    routes = Blueprint("workbench", __name__)

    def opened() -> Workbench:
        return site if isinstance(site, Workbench) else site.workbench or abort(409, "No rules are open yet.")

    @routes.post("/start/<any(goals, choices, open):action>")
    def start(action: str) -> dict[str, str]:
        if isinstance(site, Workbench):
            abort(404)
        return {"html": getattr(site, action)(**request.get_json())}

    @routes.get("/")
    def page() -> str:
        if not isinstance(site, Workbench) and site.workbench is None:
            return site.page()
        file, tables = opened().file, opened().tables
        return render(
            "workbench/page", file=file, saved=file.load(), tables=tables, tabs=TABS, exports=TARGETS
        )

    @routes.get("/<name>.js")
    def script(name: str) -> Response:
        try:
            return Response(str(asset(f"workbench/scripts/{name}.js")), mimetype="text/javascript")
        except TemplateNotFound:
            abort(404)

    @routes.post("/view")
    def view() -> dict[str, Any]:
        body = request.get_json()
        text = opened().slide(body["text"], **body["slide"]) if body.get("slide") else body["text"]
        return opened().view(text, body["saved"], Controls(**body["controls"]))

    @routes.post("/suggest")
    def suggest() -> dict[str, Any]:
        body = request.get_json()
        opened().suggest(body["text"], Controls(**body["controls"]))
        return {}

    @routes.post("/download")
    def download() -> dict[str, Any]:
        body = request.get_json()
        return asdict(opened().download(**body | {"controls": Controls(**body["controls"])}))

    @routes.post("/<any(columns, check, save):action>")
    def act(action: str) -> Any:
        return getattr(opened(), action)(**request.get_json())

    return routes


class _Quiet(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """A line for every keystroke would bury the address."""
