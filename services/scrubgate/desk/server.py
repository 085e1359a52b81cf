"""Serves the desk's page to one browser on this machine."""

import json
import secrets
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any

import click

from scrubgate import rpc
from scrubgate.desk.actions import Actions
from scrubgate.desk.exchange import complaint
from scrubgate.desk.session import Session

_LOOPBACK = "127.0.0.1"
_MAX_BODY_BYTES = 1 << 16
_SPENT = "This link has been used, or is another desk's. Run `scrubgate review` again: your marks are saved."
_ASSETS = {
    "/": ("index.html", "text/html; charset=utf-8"),
    "/desk.css": ("desk.css", "text/css"),
    "/icon.svg": ("icon.svg", "image/svg+xml"),
    **{f"/{name}.js": (f"{name}.js", "text/javascript") for name in ("desk", "api", "views", "dom")},
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class DeskServer(ThreadingHTTPServer):
    """The link's token buys the only pass. That is no cookie, which every port of the host would be sent."""

    def __init__(self, session: Session, port: int) -> None:
        super().__init__((_LOOPBACK, port), _Handler)
        self.actions = Actions(session)
        self.hosts = {f"{name}:{self.server_port}" for name in (_LOOPBACK, "localhost")}
        self._token, self._pass = secrets.token_urlsafe(), secrets.token_urlsafe()
        self._unspent = threading.Lock()
        self.link = f"http://{_LOOPBACK}:{self.server_port}/#{self._token}"

    def pass_for(self, untrusted_token: str) -> str | None:
        is_first = _is_same(untrusted_token, self._token) and self._unspent.acquire(blocking=False)
        return self._pass if is_first else None

    def admits(self, untrusted_pass: str) -> bool:
        return _is_same(untrusted_pass, self._pass)

    def handle_error(self, request: object, client_address: object) -> None:
        """Only a browser that went away gets here."""


class _Handler(BaseHTTPRequestHandler):
    server: DeskServer
    timeout = 30

    def do_GET(self) -> None:
        if not self._is_ours(needs_an_origin=False):
            self._refuse(HTTPStatus.FORBIDDEN, "Open the link that the command printed.")
        elif asset := _ASSETS.get(self.path):
            self._send(HTTPStatus.OK, asset[1], files(__package__).joinpath("page", asset[0]).read_bytes())
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        credential = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if not self._is_ours(needs_an_origin=True):
            self._refuse(HTTPStatus.FORBIDDEN, "Only the desk's own page may ask.")
        elif self.path == "/api/enter" and (granted := self.server.pass_for(credential)):
            self._reply(HTTPStatus.OK, {"pass": granted})
        elif not self.server.admits(credential):
            self._refuse(HTTPStatus.UNAUTHORIZED, _SPENT)
        elif not (action := self.server.actions.by_name.get(self.path.removeprefix("/api/"))):
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such action.")
        else:
            try:
                self._reply(HTTPStatus.OK, action(self._body()))
            except click.ClickException as problem:
                self._refuse(HTTPStatus.CONFLICT, problem.message)
            except ValueError as problem:
                self._refuse(HTTPStatus.BAD_REQUEST, f"That cannot be saved: {complaint(problem)}.")
            except (KeyError, TypeError):
                self._refuse(HTTPStatus.BAD_REQUEST, "The request lacks something.")
            except Exception as error:
                self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, f"The desk failed ({rpc.safe_trace(error)}).")

    def log_message(self, format: str, *args: object) -> None:
        """Nothing of a request is logged."""

    def _is_ours(self, *, needs_an_origin: bool) -> bool:
        """Another name for this address, as after DNS rebinding, is another site."""
        host, origin = self.headers.get("Host"), self.headers.get("Origin")
        return host in self.server.hosts and (origin == f"http://{host}" or not (origin or needs_an_origin))

    def _body(self) -> Any:
        if not 0 <= (length := int(self.headers.get("Content-Length", 0))) <= _MAX_BODY_BYTES:
            raise ValueError("it is too long")
        return json.loads(self.rfile.read(length) or b"{}")

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._reply(status, {"error": message})

    def _reply(self, status: HTTPStatus, content: object) -> None:
        self._send(status, "application/json", json.dumps(content).encode())

    def _send(self, status: HTTPStatus, media_type: str, body: bytes) -> None:
        self.send_response(status)
        for name, value in {**_HEADERS, "Content-Type": media_type, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


def _is_same(untrusted: str, secret: str) -> bool:
    return secrets.compare_digest(untrusted.encode(errors="replace"), secret.encode())
