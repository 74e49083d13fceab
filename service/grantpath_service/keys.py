"""The API keys that are valid now: those of the variable, and those that the file still holds."""

from base64 import b64decode
from pathlib import Path
from typing import NamedTuple

from grantpath.errors import InputError
from grantpath_service.key_format import Key, digest, parse_keys


class _Reading(NamedTuple):
    text: str = ""
    failure: str | None = None


class Keys:
    """Raises InputError unless all of them are sound."""

    def __init__(self, variable: str, file: Path | None) -> None:
        # Settled once, so that nothing that happens to the file can open the service.
        self.required = bool(variable.strip() or file)
        self._given, faults = parse_keys(variable.split(","))
        if faults:
            raise InputError(f"GRANTPATH_API_KEYS, item {faults[0]}")
        if variable.strip() and not self._given:
            raise InputError("GRANTPATH_API_KEYS holds no API key")
        self._valid: dict[bytes, Key] = {}
        self._use([])
        self._file = file
        self._in_use = self._last_seen = _Reading()
        if file:
            self.reload()
            if not file.is_file():  # a pipe can be read only once
                self._file = None

    @property
    def count(self) -> int:
        return len(self._valid)

    @property
    def follows_file(self) -> bool:
        return self._file is not None

    def find(self, headers: dict[bytes, bytes], method: str) -> Key | None:
        return self._valid.get(digest(_offered(headers, method)))

    def file_changed(self, *, settled: bool) -> bool:
        """A change has settled once two looks in a row agree, which passes over a half-written file."""
        previous, self._last_seen = self._last_seen, _read(self._file)
        return self._last_seen != self._in_use and (self._last_seen == previous or not settled)

    def reload(self) -> None:
        """A faulty file raises InputError. It admits no new key, but what it no longer holds is revoked."""
        self._in_use = self._last_seen = reading = _read(self._file)
        filed, faults = parse_keys(reading.text.splitlines())
        if filed and not faults:
            self._use(filed)
            return
        self._use([(secret, key) for secret, key in filed if self._narrows(secret, key)])
        if faults:
            raise InputError(f"{self._file}, line {faults[0]}")
        raise InputError(reading.failure or f"{self._file} holds no API key")

    def _narrows(self, secret: bytes, key: Key) -> bool:
        return secret in self._valid and self._valid[secret].scope in (None, key.scope)

    def _use(self, filed: list[tuple[bytes, Key]]) -> None:
        # Of a key that is written twice, the limited one comes last and stands.
        self._valid = dict(sorted(self._given + filed, key=lambda entry: entry[1].scope is not None))


def _read(file: Path | None) -> _Reading:
    if not file:
        return _Reading()
    try:
        # A container that mounts the one file goes on seeing it after an editor has replaced it.
        if file.is_file() and not file.stat().st_nlink:
            return _Reading(failure=f"{file} was replaced outside the container: restart the container")
        return _Reading(file.read_text(encoding="utf-8-sig", errors="replace"))
    except OSError as error:
        return _Reading(failure=f"the API keys in {file} cannot be read: {error.strerror}")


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
