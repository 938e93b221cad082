"""The OpenAPI document and Swagger UI. People paste tokens into that page, so nothing in it comes from another host."""

from functools import cache
from importlib.resources import files

from starlette.responses import HTMLResponse, JSONResponse, Response

from memhold.api.examples import BODIES
from memhold.api.families import endpoints
from memhold.api.http.openapi import openapi_document
from memhold.api.http.router import Router
from memhold.errors import NotFound

router = Router("docs")

_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Memhold API</title>
<link rel="icon" href="/docs/favicon-32x32.png">
<link rel="stylesheet" href="/docs/swagger-ui.css">
<div id="docs"></div>
<script src="/docs/swagger-ui-bundle.js"></script>
<script src="/docs/start.js"></script>
</html>
"""
_START = 'SwaggerUIBundle({url: "/openapi.json", dom_id: "#docs", deepLinking: true, validatorUrl: null});'
_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_MEDIA_TYPES = {
    "swagger-ui-bundle.js": "text/javascript",
    "swagger-ui.css": "text/css",
    "favicon-32x32.png": "image/png",
}


@router.get("/openapi.json", documented=False)
@cache
def get_openapi_document() -> Response:
    return JSONResponse(openapi_document(endpoints(), BODIES))


@router.get("/docs", documented=False)
def get_api_docs() -> Response:
    return HTMLResponse(_PAGE, headers={"content-security-policy": _POLICY})


@router.get("/docs/{name}", documented=False)
def get_api_docs_file(name: str) -> Response:
    if name == "start.js":
        return Response(_START, media_type="text/javascript")
    if name not in _MEDIA_TYPES:
        raise NotFound("file")
    return Response((files("fastapi_swagger") / "resources" / name).read_bytes(), media_type=_MEDIA_TYPES[name])
