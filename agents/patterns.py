"""Regular expressions that cost nothing until they are used."""

import re
from typing import Any, AnyStr, cast


class LazyPattern:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """`re.compile` for a module's constants, of which a run uses few.

    Call the result's own methods: the functions of `re` do not take it.
    """
    return cast(re.Pattern[AnyStr], LazyPattern(pattern, flags))
