"""Who may reach the server, checked before anything else is read."""

import ipaddress
import re
import secrets
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...errors import InputError
from .limits import PUBLIC_RATE, Limits
from .metrics import Metrics
from .rate import Rate

LARGEST_BODY = 32_768
NEEDS_TOKEN = "This needs the owner's token, which RECHAIN_TOKEN sets."
# The page's own files, and what a load balancer asks for.
_UNCOUNTED = re.compile(r"/(health|widget\.js|page/.*)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: http: https:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    return host == "localhost" or bool((address := _address(host)) and address.is_loopback)


def _name_in(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


@dataclass(frozen=True)
class Access:
    bind: str = "127.0.0.1"
    token: str = ""
    hosts: tuple[str, ...] = ()
    origins: tuple[str, ...] = ()
    guests: bool = False

    def __post_init__(self) -> None:
        if not (self.token or is_loopback(self.bind)):
            raise InputError(
                f"Serving on {self.bind} needs a token. Set RECHAIN_TOKEN to a long random secret."
            )
        for origin in self.origins:
            parts = urlsplit(origin)
            is_bare = origin == f"{parts.scheme}://{parts.netloc}" and not set(origin) & set("*;' ")
            if parts.scheme not in ("http", "https") or not is_bare:
                raise InputError(f"{origin!r} is no origin. Give one as https://shop.example")

    @property
    def is_private(self) -> bool:
        """Whether only this computer's own user is served, who may then read any error."""
        return is_loopback(self.bind) and not (self.hosts or self.origins)

    @property
    def admits_guests(self) -> bool:
        """A name to answer to means a proxy, which makes loopback as public as any address."""
        return self.guests or (is_loopback(self.bind) and not (self.token and self.hosts))

    def is_owner(self, authorization: str | None) -> bool:
        given, wanted = (authorization or "").encode(), f"Bearer {self.token}".encode()
        return bool(self.token) and secrets.compare_digest(given, wanted)

    def refusal(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        name = _name_in(host)
        # DNS rebinding needs a name, so on a public bind any bare address will do.
        is_direct = not is_loopback(self.bind) and (_address(name) or name == self.bind)
        if not (is_loopback(name) or is_direct or name in map(_name_in, self.hosts)):
            return "This host name is not allowed. The owner can add it with --allow-host."
        if origin is not None and origin not in (
            f"http://{host}",
            f"https://{host}",
            *self.origins,
        ):
            return "This origin is not allowed. The owner can add it with --allow-origin."
        return None


class Guard:
    def __init__(self, app: ASGIApp, access: Access, limits: Limits, metrics: Metrics) -> None:
        self._app, self._access, self._metrics = app, access, metrics
        rate = PUBLIC_RATE * (not access.is_private) if limits.rate is None else limits.rate
        self._rate = Rate(rate) if rate else None
        policy = " ".join([_HEADERS["Content-Security-Policy"], *access.origins])
        self._headers = _HEADERS | {"Content-Security-Policy": policy}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
                self._metrics.responses.labels(message["status"]).inc()
            await send(message)

        return await (self._refused(scope) or self._app)(scope, receive, send_guarded)

    def _refused(self, scope: Scope) -> Response | None:
        access, headers, path = self._access, Headers(scope=scope), scope["path"]
        if refusal := access.refusal(headers):
            return JSONResponse({"error": refusal}, 403)
        # FastAPI enforces the limit, but answers a declared length in plain text.
        if int(headers.get("content-length", 0)) > LARGEST_BODY:
            error = f"A request can have at most {LARGEST_BODY:,} bytes."
            return JSONResponse({"error": error}, 413)
        if access.is_owner(headers.get("authorization")) or _UNCOUNTED.fullmatch(path):
            return None
        if self._rate and (seconds := self._rate.wait((scope["client"] or [""])[0])):
            error = f"That was too many requests. Try again in {seconds} seconds."
            return JSONResponse({"error": error}, 429, {"Retry-After": str(seconds)})
        if path.startswith("/mcp") and not access.admits_guests:
            return JSONResponse({"error": NEEDS_TOKEN}, 401, {"WWW-Authenticate": "Bearer"})
        return None
