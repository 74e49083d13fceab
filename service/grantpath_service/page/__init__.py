"""The page at `/`: static files that call the JSON routes."""

from importlib.resources import files

import orjson
from fastapi import APIRouter, HTTPException, Response

from grantpath.messages import catalogue
from grantpath_service.settings import MAX_UPLOAD_BYTES, MEBIBYTE

_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
# Named here, so that Windows's registry cannot change a type, and no path from a request reaches the disk.
_FILES = {
    file.name: (file.read_bytes(), _MEDIA_TYPES[suffix])
    for file in files(__name__).iterdir()
    if (suffix := file.name.rpartition(".")[2]) in _MEDIA_TYPES
}
# A module, so that the page has its words before it has a key, and when the service has stopped answering.
_SHARED = orjson.dumps(catalogue() | {"maxUploadMebibytes": MAX_UPLOAD_BYTES // MEBIBYTE})
_FILES["catalogue.js"] = (b"export default %s;" % _SHARED, _MEDIA_TYPES["js"])
# Trusted Types make the browser itself refuse to turn any string into markup.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {"Content-Security-Policy": _POLICY, "Referrer-Policy": "no-referrer"}

router = APIRouter(include_in_schema=False)


@router.get("/")
async def index() -> Response:
    return await page_file("index.html")


@router.get("/page/{name}")
async def page_file(name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404)
    content, media_type = _FILES[name]
    return Response(content, headers=_HEADERS, media_type=media_type)
