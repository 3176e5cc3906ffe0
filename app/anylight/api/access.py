"""Who may call what. It is decided before any of the body is read."""

import math
import re
import secrets

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from anylight.api import keys
from anylight.api.problems import problem
from anylight.api.rates import RateLimit
from anylight.settings import Settings

PUBLIC = re.compile(r"/(|docs|openapi\.json|healthz|(static|swagger)/.*)")
SEARCH_ONLY = re.compile(r"POST /v1/(search|preview)|GET /v1/samples/\d+/thumbnail")


class Access:
    def __init__(self, app: ASGIApp, settings: Settings, full_key: str | None) -> None:
        self.app, self.full_key = app, full_key
        self.search_key = keys.digest(settings.search_key) if settings.search_key else None
        self.origins = set(settings.allowed_origins)
        # Each search may be followed by a thumbnail for each of its matches.
        self.rates = {
            "POST": RateLimit(settings.search_rate),
            "GET": RateLimit(settings.search_rate * settings.max_top_k),
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send)

    def _from_another_site(self, headers: Headers) -> bool:
        site, origin = headers.get("sec-fetch-site"), headers.get("origin")
        if site == "same-origin" or (origin is None and site in (None, "none")):
            return False
        if origin and origin.partition("://")[2].lower() == headers.get("host", "").lower():
            return False
        # An <img> sends no Origin, but does name its page.
        source = origin or "/".join(headers.get("referer", "").split("/")[:3])
        return source.lower() not in self.origins and "*" not in self.origins

    def _search_key_refusal(self, scope: Scope, path: str) -> Response | None:
        if not SEARCH_ONLY.fullmatch(f"{scope['method']} {path}"):
            return problem(403, "This key may only search and see thumbnails. Use the API key.")
        if seconds := math.ceil(self.rates[scope["method"]].take((scope.get("client") or [""])[0])):
            detail = f"Too many requests from this address (ANYLIGHT_SEARCH_RATE). Try again in {seconds} s."
            return problem(429, detail, {"Retry-After": str(seconds)})
        return None

    def _refusal(self, scope: Scope) -> Response | None:
        headers, path = Headers(scope=scope), scope["path"].removeprefix(scope.get("root_path", ""))
        state = scope.setdefault("state", {})
        state["search_key"] = False
        if PUBLIC.fullmatch(path):
            return None
        if self._from_another_site(headers):
            return problem(403, "Other web sites may not call this service. Add this one to ANYLIGHT_ALLOWED_ORIGINS.")
        scheme, _, key = headers.get("authorization", "").partition(" ")
        offered = keys.digest(key.strip() if scheme.lower() == "bearer" else "")
        if self.full_key and secrets.compare_digest(offered, self.full_key):
            return None
        if self.search_key and secrets.compare_digest(offered, self.search_key):
            state["search_key"] = True
            return self._search_key_refusal(scope, path)
        if self.full_key is not None:
            return problem(401, "The key is missing or wrong. Send it as `Authorization: Bearer KEY`.")
        # With no key, only this machine may call: not a name rebound to it, nor the world through a proxy.
        host = re.sub(r":\d+$", "", headers.get("host", "")).strip("[]")
        if not keys.is_loopback(host) or any(name in headers for name in ("forwarded", "x-forwarded-for", "x-real-ip")):
            return problem(403, "Without a key, only localhost is served, and no proxy. Set ANYLIGHT_API_KEY.")
        return None
