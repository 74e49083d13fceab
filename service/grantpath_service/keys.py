"""Optional API keys."""

import re
from base64 import b64decode
from hashlib import sha256
from hmac import compare_digest

from grantpath.errors import InputError
from grantpath_service.settings import Settings

_WELL_FORMED = re.compile(rb"[!-~]{16,}")


class Keys:
    """The keys of the variable and of the file. It is false when there are none."""

    def __init__(self, settings: Settings) -> None:
        keys = _split(settings.api_keys.encode(errors="replace"))
        if file := settings.api_keys_file:
            try:
                filed = _split(file.read_bytes())
            except OSError as error:
                raise InputError(f"the API keys in {file} cannot be read: {error.strerror}") from None
            if not filed:  # a secret that failed to mount must not open the service
                raise InputError(f"{file} holds no API key")
            keys += filed
        if not all(map(_WELL_FORMED.fullmatch, keys)):
            raise InputError("an API key must be at least 16 ASCII characters; try `openssl rand -hex 24`")
        self._digests = [sha256(key).digest() for key in keys]

    def __bool__(self) -> bool:
        return bool(self._digests)

    def admit(self, headers: dict[bytes, bytes], method: str) -> bool:
        # Digests have one length, and all are compared, so the time tells nothing about any key.
        offered = sha256(_offered(headers, method)).digest()
        return sum(compare_digest(offered, digest) for digest in self._digests) > 0


def _split(text: bytes) -> list[bytes]:
    return text.replace(b",", b" ").split()


def _offered(headers: dict[bytes, bytes], method: str) -> bytes:
    scheme, _, credentials = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() == b"bearer":
        return credentials.strip()
    if b"x-api-key" in headers:
        return headers[b"x-api-key"]
    # Basic lets a browser open /docs. It then sends the password unasked, so that is good for reading only.
    if scheme.lower() == b"basic" and method == "GET":
        try:
            return b64decode(credentials).partition(b":")[2]
        except ValueError:
            return b""
    return b""
