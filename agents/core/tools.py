"""A tool: a typed argument model, the capabilities that it needs, and one function."""

import inspect
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, Literal, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict

from agents.core.actions import Ruling, RunAction
from agents.core.context import ToolContext
from agents.core.messages import ImageBlock, Message
from agents.core.model import ToolSpec
from agents.frozen import frozen


class Arguments(BaseModel):
    """A tool's arguments. The subclass's docstring describes the tool to the model."""

    model_config = ConfigDict(defer_build=True, frozen=True, coerce_numbers_to_str=True)


@frozen
class ToolOutcome:
    """How a call went. The text is for the model, and no code reads it back."""

    text: str
    status: Literal["ok", "error", "interrupted"] = "ok"
    exit_code: int | None = None


@frozen
class Delegation:
    """Hand the call to another agent, whose result becomes the call's."""

    agent: str
    task: str
    evidence: str = ""
    files: Sequence[str] = ()
    evidence_files: Sequence[str] = ()
    history: Sequence[Message] = ()
    """An earlier worker's messages, for this one to go on from."""
    images: Sequence[ImageBlock] = ()


@frozen
class EndTurn:
    """End the calling agent's turn, with this text as its last word."""

    text: str


@frozen
class NeedsApproval:
    """A trial could not answer the call, so it goes on to approval and the tool's function."""

    reason: str = ""
    """For the user."""
    seen: str = ""
    """What the trial showed, for the model if the user says no."""


A = TypeVar("A", bound=BaseModel)


@frozen
class Tool(Generic[A]):
    name: str
    arguments: type[A]
    function: Callable[[A, ToolContext], Awaitable[str | ToolOutcome | Delegation | EndTurn]]
    """Raises ToolError to tell the model that it could not."""
    capabilities: Collection[str] = ()
    action: Callable[[A], RunAction] | None = None
    """The effect to have approved before the function runs."""
    description: str | None = None
    schema: Mapping[str, Any] | None = None
    """The arguments' JSON schema, where it does not follow from their model."""
    independent: bool = False
    """Its calls may run side by side, like those of a tool that only reads."""
    trial: Callable[[A, ToolContext, Ruling], Awaitable[ToolOutcome | NeedsApproval]] | None = None
    """Tries to answer with no effect, and so with no question. It gets the policy's ruling."""
    variant: "Callable[[A], Tool[A] | None] | None" = None
    """The tool that takes over for arguments that need more, such as a path outside the project."""

    @cached_property
    def spec(self) -> ToolSpec:
        description = self.description or inspect.cleandoc(self.arguments.__doc__ or "")
        if self.schema is not None:
            return ToolSpec(self.name, description, self.schema)
        schema = self.arguments.model_json_schema()
        schema.pop("description", None)
        return ToolSpec(self.name, description, _flatten(schema, schema.get("$defs", {})))


class Toolbox(Protocol):
    """Tools that cost something to list, and are reached through discovery."""

    async def tools(self) -> Sequence[Tool[Any]]: ...


def _flatten(schema: Mapping[str, Any], definitions: Mapping[str, Any]) -> dict[str, Any]:
    # Ollama drops references and defaults, and titles only cost tokens.
    flat = {k: v for k, v in schema.items() if k not in ("title", "default", "$defs")}
    if reference := flat.pop("$ref", None):
        name = reference.rpartition("/")[2]
        others = {key: value for key, value in definitions.items() if key != name}
        return _flatten(definitions.get(name, {}), others) | flat
    if options := flat.pop("anyOf", None):
        kept = [_flatten(option, definitions) for option in options if option != {"type": "null"}]
        flat |= kept[0] if len(kept) == 1 else {"anyOf": kept}
    elif "items" in flat:
        flat["items"] = _flatten(flat["items"], definitions)
    elif "properties" in flat:
        flat["properties"] = {k: _flatten(v, definitions) for k, v in flat["properties"].items()}
    return flat
