"""The JSON that goes in and out, as the OpenAPI page describes it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from .._wire import BINARY, REPORT


class Problem(BaseModel):
    detail: str = Field(description="The cause")


class Key(BaseModel):
    identity: str
    bytes: int


class Job(BaseModel):
    id: str
    program: str
    key: str
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    progress: float = Field(description="The fraction done")
    predicted_seconds: float
    resumed: bool = Field(description="Whether it went on from a checkpoint")
    error: str | None


class Collection(BaseModel):
    id: str
    program: str
    key: str
    providers: int
    open: bool
    missing: list[int] = Field(description="The providers, from 0, that have given nothing")


class OpenedCollection(Collection):
    tokens: list[str] = Field(description="One for each provider. They are not told again")


class CollectionPlan(BaseModel):
    model_config = ConfigDict(extra="forbid")

    program: str
    key: str = Field(description="The identity of a server key")
    providers: list[list[str]] = Field(
        description="The inputs or elements that each must give", examples=[[["bids[0]"], ["bids[1]"]]]
    )


_FILE = {BINARY: {"schema": {"type": "string", "format": "binary"}}}


def takes(description: str, model: type[BaseModel] | None = None) -> dict[str, Any]:
    """Describes a body that a route reads by itself: FastAPI would read all of it, before the token."""
    content = {"application/json": {"schema": model.model_json_schema()}} if model else _FILE
    return {"requestBody": {"description": description, "content": content}}


def gives(description: str, with_report: bool = False) -> dict[int | str, dict[str, Any]]:
    report = {REPORT: {"description": "JSON: statistics and warnings", "schema": {"type": "string"}}}
    return {200: {"description": description, "content": _FILE, "headers": report if with_report else {}}}
