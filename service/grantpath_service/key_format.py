"""How API keys are written: `KEY`, or `KEY name=portal scope=infer`, one a line."""

import re
from dataclasses import dataclass
from hashlib import sha256

# The one request that a limited key may make.
SCOPES = {"infer": ("POST", "/infer"), "metrics": ("GET", "/metrics")}

_SECRET = re.compile(r"[!-~]{16,}")
_NAME = re.compile(r"[\w.-]{1,64}")
_SETTING = re.compile(r"[A-Za-z_]+=[^=].*")  # base64 has = at its end only
_COMMENT = re.compile(r"(^|\s)#(\s.*|$)")  # a key may start with #, so a space must follow


@dataclass(frozen=True, slots=True)
class Key:
    """All that is known of a key, but its secret. Without a scope it opens everything."""

    name: str | None = None
    scope: str | None = None


def digest(secret: bytes) -> bytes:
    """Keys are looked up by this, so the time of a look-up tells nothing about any secret."""
    return sha256(secret).digest()


def parse_keys(lines: list[str]) -> tuple[list[tuple[bytes, Key]], list[str]]:
    """The digests and keys of the sound lines, and the fault of each other line after its number."""
    keys: list[tuple[bytes, Key]] = []
    faults: list[str] = []
    for number, line in enumerate(lines, 1):
        if words := _COMMENT.sub("", line).replace(",", " ").split():
            try:
                secrets, key = _parse_line(words)
            except ValueError as fault:
                faults.append(f"{number}: {fault}")
            else:
                keys += [(digest(secret.encode()), key) for secret in secrets]
    return keys, faults


def _parse_line(words: list[str]) -> tuple[list[str], Key]:
    """No message quotes the line: any word of it could be a secret."""
    first, *rest = words
    if first.startswith(("name=", "scope=")):
        raise ValueError("the key must come first, and its name= and scope= after it on the same line")
    settings = dict(word.split("=", 1) for word in rest if _SETTING.fullmatch(word))
    # A misspelt setting must neither pass for a key nor leave its own key unlimited.
    if settings and (len(settings) < len(rest) or not settings.keys() <= {"name", "scope"}):
        raise ValueError("only name=NAME and scope=SCOPE may follow a key, once each")
    secrets = [first] if settings else words
    if not all(map(_SECRET.fullmatch, secrets)):
        raise ValueError("an API key must be at least 16 ASCII characters; try `openssl rand -hex 24`")
    key = Key(**settings)
    if key.name and not _NAME.fullmatch(key.name):
        raise ValueError("a key's name must be at most 64 letters, digits, dots, dashes or underscores")
    if key.scope and key.scope not in SCOPES:
        raise ValueError(f"a key's scope must be {' or '.join(SCOPES)}")
    return secrets, key
