"""The JSON routes, the probes and the metrics. Response models only describe them in the schema."""

from typing import Any, cast

import orjson
from fastapi import APIRouter, Request, Response

from grantpath import InputError
from grantpath.answers import Answer
from grantpath_service import metrics, schema
from grantpath_service.bodies import parse_json
from grantpath_service.problems import Refusal, problem_response
from grantpath_service.service import key_of, service_of
from grantpath_service.settings import MAX_BATCH_PROPOSALS, MAX_BODY_BYTES

api = APIRouter()
probes = APIRouter()

_JSON_FAULTS = schema.problems("invalid_json", *schema.BODY_FAULTS)


def json_response(content: object) -> Response:
    return Response(orjson.dumps(content), media_type="application/json")


async def _read_object(request: Request, *, bulk: bool) -> dict[str, Any]:
    service = service_of(request)
    service.batcher.require_room(bulk=bulk)  # before the body, so that refusing costs next to nothing
    content = parse_json(await service.bodies.read(request, MAX_BODY_BYTES))
    if not isinstance(content, dict):
        raise InputError('the body must be a JSON object; several go to /infer/batch as {"proposals": […]}')
    return content


@api.post(
    "/infer", response_model=Answer, responses=_JSON_FAULTS, openapi_extra=schema.json_body(schema.PROPOSAL)
)
async def infer(request: Request) -> Response:
    """Route one proposal."""
    proposal = await _read_object(request, bulk=False)
    is_limited = bool(key_of(request).scope)
    if is_limited and proposal.get("similar") not in (None, 0):
        raise Refusal("forbidden", "similar: this key does not open the archive of past proposals", "similar")
    [result] = await service_of(request).predict(request, [proposal])
    if "paths" not in result:
        return problem_response(result["error"])
    if is_limited:  # an applicant must not learn who would handle a proposal
        cast(Answer, result).pop("desks", None)
    return json_response(result)


@api.post(
    "/infer/batch",
    response_model=schema.Results,
    responses=_JSON_FAULTS,
    openapi_extra=schema.json_body(schema.BATCH),
)
async def infer_batch(request: Request) -> Response:
    """Route many proposals. A bad one gets an error in its place, and the rest are answered."""
    content = await _read_object(request, bulk=True)
    proposals = content.get("proposals")
    if len(content) != 1 or not isinstance(proposals, list):
        raise InputError("proposals: it must be a list, and the body's only field", "proposals")
    if len(proposals) > MAX_BATCH_PROPOSALS:
        raise InputError(f"proposals: a batch holds at most {MAX_BATCH_PROPOSALS}", "proposals")
    return json_response(schema.Results(results=await service_of(request).predict(request, proposals)))


@api.get("/taxonomy", response_model=schema.Tree)
async def taxonomy(request: Request) -> Response:
    """The tree of disciplines."""
    predictor = service_of(request).predictor
    tree = predictor.taxonomy
    nodes = [
        schema.Discipline(
            code=node.code, name=node.name, parent=node.parent or None, level=len(path), examples=examples
        )
        for node, path, examples in zip(tree.nodes, tree.paths, predictor.examples, strict=True)
    ]
    for node, desk in zip(nodes, predictor.desks.of_nodes if predictor.desks else (), strict=False):
        node["desk"] = desk
    return json_response(
        schema.Tree(
            model=predictor.model_id,
            calibrated=predictor.is_calibrated,
            has_archive=bool(predictor.archive_file),
            flag_level=predictor.flag_level,
            nodes=nodes,
        )
    )


@api.get("/model", response_model=schema.Card)
async def model(request: Request) -> Response:
    """The model card, with its scores."""
    predictor = service_of(request).predictor
    return json_response({**predictor.card, "model": predictor.model_id, "device": predictor.device})


@api.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def prometheus_metrics() -> Response:
    """The metrics of all workers, for Prometheus."""
    return Response(metrics.render(), media_type=metrics.MEDIA_TYPE)


@probes.get("/healthz", response_model=schema.Status)
async def alive() -> Response:
    """The process answers."""
    return json_response(schema.Status(status="ok"))


@probes.get("/readyz", response_model=schema.Status, responses=schema.problems("draining"))
async def ready(request: Request) -> Response:
    """The model is loaded and warm, and the service is not stopping."""
    if service_of(request).draining:
        raise Refusal("draining", "the service is stopping")
    return json_response(schema.Status(status="ok"))
