"""The arguments of a call, under the names that its tool knows.

Models bring the habits of other assistants. Each key is honoured, or the call is refused; only a
key that cannot change the effect is dropped.
"""

import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel
from pydantic.json_schema import SkipJsonSchema

from agents.core.errors import ToolError
from agents.core.tools import Arguments

T = TypeVar("T")
Unlisted = Annotated[T, SkipJsonSchema()]
"""The type of an argument that is honoured, but left out of the schema that models are sent."""

_REMARKS = frozenset(
    ("description", "explanation", "intent", "justification", "reason", "reasoning", "thought")
)
_IMPLIED_EVERYWHERE: Mapping[str, object] = {
    "background": False,
    "run_in_background": False,
    "is_background": False,
    "dry_run": False,
}


class FamiliarArguments(Arguments):
    """The arguments of a tool that other assistants have too, under other names."""

    other_spellings: ClassVar[Mapping[str, str]] = {}
    """For a field, its other names, apart by spaces. Case, `-` and `_` make no difference."""
    implied_values: ClassVar[Mapping[str, object]] = {}
    """Arguments that are no fields, each with the value that asks for what the tool does anyway."""


class UnknownArgumentsError(ToolError):
    """A call has arguments that its tool cannot honour. The message lists them."""


def own_arguments(model: type[BaseModel], given: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments under the model's names. Raises UnknownArgumentsError if any has none."""
    if model.__pydantic_root_model__ or model.model_config.get("extra") in ("allow", "ignore"):
        return dict(given)
    fields = [field.alias or name for name, field in model.model_fields.items()]
    familiar = model if issubclass(model, FamiliarArguments) else FamiliarArguments
    spellings = familiar.other_spellings.items()
    names = {_plain(other): name for name, others in spellings for other in others.split()}
    names |= {_plain(name): name for name in fields}
    own: dict[str, Any] = {}
    for key, value in given.items():
        if value is None:
            continue
        name = key if key in fields else names.get(_plain(key), key)
        if own.setdefault(name, value) != value:
            raise ToolError(f"Not run: `{name}` is given twice, with different values.")
    return only_known(own, fields, familiar.implied_values)


def only_known(
    given: Mapping[str, Any], known: Collection[str], implied: Mapping[str, object] | None = None
) -> dict[str, Any]:
    """The known arguments, if none of the others could change the effect."""
    usual = {
        _plain(k): str(v).lower() for k, v in {**_IMPLIED_EVERYWHERE, **(implied or {})}.items()
    }
    unknown = [
        f"`{key[:40]}`"
        for key, value in given.items()
        if key not in known
        and _plain(key) not in _REMARKS
        and usual.get(_plain(key)) != str(value).lower()
    ]
    if unknown:
        raise UnknownArgumentsError(", ".join(unknown[:10]))
    return {key: value for key, value in given.items() if key in known}


def _plain(name: str) -> str:
    return re.sub("[-_]", "", name).lower()
