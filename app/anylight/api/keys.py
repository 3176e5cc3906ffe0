"""Which keys a service accepts."""

import hashlib
import ipaddress
import secrets

from anylight.errors import SetupError
from anylight.settings import Settings

FILE = "api-key.sha256"
SHORTEST = 16


def digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def full_key_digest(settings: Settings) -> str | None:
    """None if no key is needed. Off loopback with none set, one is made and shown, and only its digest kept."""
    if any(0 < len(key) < SHORTEST for key in (settings.api_key, settings.search_key)):
        raise SetupError(f"A key needs at least {SHORTEST} characters. Make one with `openssl rand -hex 24`.")
    if settings.api_key and settings.api_key == settings.search_key:
        raise SetupError("The search key is the API key, so it would allow everything. Make them differ.")
    if settings.api_key:
        return digest(settings.api_key)
    if is_loopback(settings.host):
        return None
    if settings.database_url:
        raise SetupError("Replicas must share one key. Set ANYLIGHT_API_KEY, for example to `openssl rand -hex 24`.")
    path = settings.data / FILE
    if not path.exists():
        key = secrets.token_urlsafe(24)
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        path.write_text(digest(key))
        print(
            f"\nThis address needs a key, so one was made. It is shown only now:\n\n    {key}\n\n"
            "Type it into the page, or send it as `Authorization: Bearer KEY`.\n"
            f"For another, set ANYLIGHT_API_KEY or delete {path}.\n",
            flush=True,
        )
    return path.read_text().strip()
