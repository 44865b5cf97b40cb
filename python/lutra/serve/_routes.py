"""The routes. Their docstrings are the OpenAPI page's text."""

import asyncio
import sqlite3
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.concurrency import run_in_threadpool

from .._wire import BINARY, IDEMPOTENCY_KEY, REPORT
from . import _models as models
from ._bodies import read_body, receive_key
from ._limits import Refusal
from ._orders import Order
from ._runs import Outcome
from ._service import Service
from ._tokens import digest_of

# A provider needs one request, and a second to retry it while the first hangs.
_PROVIDER_REQUESTS = 2


async def _service(request: Request) -> Service:
    return request.app.state.service


Served = Annotated[Service, Depends(_service)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def _identify(service: Service, bearer: HTTPAuthorizationCredentials | None) -> str | sqlite3.Row:
    """An owner, or a provider. A provider's token ends with its owner's."""
    if bearer is None:
        raise Refusal(401, "this needs a token, in the header 'Authorization: Bearer TOKEN'")
    digest = digest_of(bearer.credentials)
    if digest in service.owners:
        return digest
    provider = await run_in_threadpool(service.collections.provider, digest)
    if provider is None or provider["owner"] not in service.owners:
        raise Refusal(401, "the token is not known")
    return provider


async def _owner(service: Served, bearer: _Bearer) -> str:
    if isinstance(found := await _identify(service, bearer), str):
        return found
    raise Refusal(403, "a provider's token can only add its input")


async def _provider(service: Served, bearer: _Bearer) -> sqlite3.Row:
    if isinstance(found := await _identify(service, bearer), str):
        raise Refusal(403, "an input is added with a provider's token")
    return found


Owner = Annotated[str, Depends(_owner)]
router = APIRouter(responses={"4XX": {"model": models.Problem, "description": "Refused"}})


@router.get("/health", tags=["server"])
async def health() -> dict[str, str]:
    """Needs no token."""
    return {"status": "ok"}


@router.get("/programs", tags=["programs"])
def list_programs(service: Served, owner: Owner) -> list[str]:
    return service.catalogue.names()


@router.get(
    "/programs/{name}", tags=["programs"], response_class=Response, responses=models.gives("An object")
)
def get_interface(service: Served, owner: Owner, name: str) -> Response:
    """The inputs and outputs with no code: enough for `lutra encrypt`."""
    return Response(bytes(service.catalogue.find(name)[1].interface), media_type=BINARY)


@dataclass
class _Options:
    name: str
    key: str
    collection: str | None
    fold: bool
    release: list[str]
    idempotency_key: str | None


async def _options(
    name: str,
    key: Annotated[str, Query(description="A key's identity, if no input tells it")] = "",
    collection: Annotated[str | None, Query(description="Adds its inputs, and closes it")] = None,
    fold: Annotated[bool, Query(description="As `lutra run --fold`")] = False,
    release: Annotated[
        list[str] | None, Query(description="An output for the trustees, or `*` for all")
    ] = None,
    idempotency_key: Annotated[
        str | None,
        Header(alias=IDEMPOTENCY_KEY, min_length=1, max_length=200, description="A retry gets the same job"),
    ] = None,
) -> _Options:
    return _Options(name, key, collection, fold, release or [], idempotency_key)


Options = Annotated[_Options, Depends(_options)]
_INPUTS = models.takes("Encrypted files one after another, and then any public values as JSON")
_RESULT = models.gives("A result, or what `release` writes", with_report=True)


def _file(outcome: Outcome) -> Response:
    return Response(outcome.file, media_type=BINARY, headers={REPORT: outcome.report})


async def _start(request: Request, service: Service, owner: str, options: _Options, as_job: bool) -> Response:
    # A misspelt `fold` or `release` would otherwise give a good-looking result of another run.
    if unknown := set(request.query_params) - {"key", "collection", "fold", "release"}:
        raise Refusal(422, f"there is no option {min(unknown)!r}; public values go in the body, as JSON")
    with service.place(owner, service.limits.max_queue):
        body = await read_body(request, service.limits.max_body_mb)
        order = Order(
            owner, options.name, options.key, options.collection, options.fold, options.release, body
        )
        accepted = await run_in_threadpool(service.accept, order, options.idempotency_key, as_job)
        if not isinstance(accepted, str):
            return _file(await asyncio.wrap_future(accepted))
    status = await run_in_threadpool(service.jobs.status, owner, accepted)
    return JSONResponse(status, 202, {"Location": f"/jobs/{accepted}"})


@router.post(
    "/programs/{name}/runs",
    tags=["programs"],
    response_class=Response,
    openapi_extra=_INPUTS,
    responses={**_RESULT, 202: {"description": "It has become a job, as `/programs/{name}/jobs` answers"}},
)
async def run(request: Request, service: Served, owner: Owner, options: Options) -> Response:
    """A run that is long, or has a collection, a release or an idempotency key, becomes a job."""
    return await _start(request, service, owner, options, as_job=False)


@router.post(
    "/programs/{name}/jobs", tags=["jobs"], status_code=202, response_model=models.Job, openapi_extra=_INPUTS
)
async def submit_job(request: Request, service: Served, owner: Owner, options: Options) -> Response:
    """Answers once the job is stored."""
    return await _start(request, service, owner, options, as_job=True)


@router.get("/jobs", tags=["jobs"], response_model=list[models.Job])
def list_jobs(service: Served, owner: Owner) -> Any:
    return service.jobs.statuses(owner)


@router.get("/jobs/{job}", tags=["jobs"], response_model=models.Job)
def get_job(service: Served, owner: Owner, job: str) -> Any:
    return service.jobs.status(owner, job)


@router.get("/jobs/{job}/result", tags=["jobs"], response_class=Response, responses=_RESULT)
def get_result(service: Served, owner: Owner, job: str) -> Response:
    """A job that failed gives 422 and its cause, and one that is cancelled or unfinished gives 409."""
    return _file(service.jobs.outcome(owner, job))


@router.post("/jobs/{job}/cancel", tags=["jobs"], response_model=models.Job)
def cancel_job(service: Served, owner: Owner, job: str) -> Any:
    """One that has ended stays as it is."""
    service.jobs.cancel(owner, job)
    return service.jobs.status(owner, job)


@router.delete("/jobs/{job}", tags=["jobs"], status_code=204)
def delete_job(service: Served, owner: Owner, job: str) -> None:
    """Cancels it, and forgets it with its result and its idempotency key."""
    service.jobs.delete(owner, job)


@router.post("/keys", tags=["keys"], status_code=201, openapi_extra=models.takes("server.key"))
async def add_key(request: Request, service: Served, owner: Owner) -> models.Key:
    """Replaces this token's key of the same identity, if it has one."""
    with service.place(owner, service.limits.max_queue):
        header = await receive_key(request, service.limits.max_key_mb, service.keys, owner)
    return models.Key(identity=header.key, bytes=header.size)


@router.get("/keys", tags=["keys"])
def list_keys(service: Served, owner: Owner) -> list[models.Key]:
    return [models.Key(identity=identity, bytes=size) for identity, size in service.keys.sizes(owner).items()]


@router.delete("/keys/{identity}", tags=["keys"], status_code=204)
def remove_key(service: Served, owner: Owner, identity: str) -> None:
    service.keys.remove(owner, identity)


@router.post(
    "/collections",
    tags=["collections"],
    status_code=201,
    response_model=models.OpenedCollection,
    openapi_extra=models.takes("Who gives what", models.CollectionPlan),
)
async def open_collection(request: Request, service: Served, owner: Owner) -> Any:
    """Providers that all give the same inputs are a record each. Otherwise they are parts of one record."""
    with service.place(owner, service.limits.max_queue):
        plan = models.CollectionPlan.model_validate_json(await read_body(request, service.limits.max_body_mb))
        return await run_in_threadpool(
            service.collections.open, owner, plan.program, plan.key, plan.providers
        )


@router.get("/collections", tags=["collections"], response_model=list[models.Collection])
def list_collections(service: Served, owner: Owner) -> Any:
    return service.collections.statuses(owner)


@router.get("/collections/{collection}", tags=["collections"], response_model=models.Collection)
def get_collection(service: Served, owner: Owner, collection: str) -> Any:
    return service.collections.status(owner, collection)


@router.post("/collections/{collection}/close", tags=["collections"], response_model=models.Collection)
def close_collection(service: Served, owner: Owner, collection: str) -> Any:
    service.collections.close(owner, collection)
    return service.collections.status(owner, collection)


@router.delete("/collections/{collection}", tags=["collections"], status_code=204)
def delete_collection(service: Served, owner: Owner, collection: str) -> None:
    """Forgets its inputs and its providers' tokens."""
    service.collections.delete(owner, collection)


@router.put(
    "/input", tags=["collections"], status_code=204, openapi_extra=models.takes("One encrypted record")
)
async def provide(
    request: Request, service: Served, provider: Annotated[sqlite3.Row, Depends(_provider)]
) -> None:
    """All that a provider's token can do. The same file again changes nothing, and another is refused."""
    with (
        service.place(provider["token"], _PROVIDER_REQUESTS),
        service.place(provider["id"], service.limits.max_queue),
    ):
        body = await read_body(request, service.limits.max_body_mb)
        await run_in_threadpool(service.collections.provide, provider, body)
