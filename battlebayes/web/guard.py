"""Who may talk to the server.

Any web page can make its visitor's browser send requests to 127.0.0.1, or point its own name there. So a
request must name this machine as its Host, and must not come from another site. Beyond this machine, it
must also carry the token.
"""

import ipaddress
import secrets
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from flask import Response, abort, request

LOCAL = "127.0.0.1"
POLICY = (
    "default-src 'none'; connect-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "script-src 'self' 'unsafe-inline'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
)
COOKIE_SECONDS = 30 * 24 * 3600


@dataclass(frozen=True)
class Guard:
    host: str = LOCAL
    token: str | None = None

    def admit(self) -> None:
        if not self._is_ours(request.host):
            abort(403, "this server does not answer to that host name")
        if request.origin not in (None, request.host_url.rstrip("/")):
            abort(403, "requests from other sites are refused")
        following_a_link = request.headers.get("Sec-Fetch-Mode") == "navigate" and request.method == "GET"
        if request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and not following_a_link:
            abort(403, "requests from other sites are refused")
        if self.token and not any(map(self._is_token, self._offered())):
            abort(403, "open the address that battlebayes printed, with its token")

    def seal(self, response: Response) -> Response:
        response.headers["Content-Security-Policy"] = POLICY
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cache-Control"] = "no-store"
        if self.token and self._is_token(request.args.get("token")):
            response.set_cookie(_cookie(), self.token, COOKIE_SECONDS, httponly=True, samesite="Lax")
        return response

    def _is_ours(self, host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            if name in ("localhost", self.host.casefold()):
                return True
            # Nobody can point a numeric address elsewhere, and a machine on a network may have several.
            return ipaddress.ip_address(name).is_loopback or self.token is not None
        return False

    def _offered(self) -> list[str | None]:
        bearer = request.authorization.token if request.authorization else None
        return [request.args.get("token"), request.cookies.get(_cookie()), bearer]

    def _is_token(self, text: str | None) -> bool:
        return bool(text and self.token and secrets.compare_digest(text.encode(), self.token.encode()))


def _cookie() -> str:
    """Browsers share cookies among the ports of one host."""
    return f"battlebayes{urlsplit(request.host_url).port}"
