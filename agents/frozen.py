"""Frozen dataclasses that are quick to define.

`dataclass(frozen=True)` writes and compiles six methods for each class, at every launch. Here it
writes only `__init__`, and all classes share the rest.
"""

from dataclasses import FrozenInstanceError, dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """Make a dataclass that is compared and hashed by value, and whose fields are set once."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # Or `dataclass` spends time on making one up.
    dataclass(cls, eq=False, repr=False)
    for name, method in _SHARED.items():
        if name not in vars(cls):
            setattr(cls, name, method)
    cls._compared = [each.name for each in fields(cls) if each.compare]  # type: ignore[arg-type, attr-defined]
    return cls


def _values(self: Any) -> tuple[object, ...]:
    return tuple([getattr(self, name) for name in self._compared])


def _equal(self: Any, other: object) -> Any:
    return _values(self) == _values(other) if type(self) is type(other) else NotImplemented


def _hash(self: Any) -> int:
    return hash(_values(self))


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _set_once(self: Any, name: str, value: object) -> None:
    if name in self.__dict__ or name not in self.__dataclass_fields__:
        _refuse(self, name)
    self.__dict__[name] = value


def _refuse(self: Any, name: str) -> None:
    raise FrozenInstanceError(f"cannot change {type(self).__name__}.{name}")


_SHARED = {
    "__eq__": _equal,
    "__hash__": _hash,
    "__repr__": _repr,
    "__setattr__": _set_once,
    "__delattr__": _refuse,
}
