"""One call that changes. The model sees it alone, and only what is new is taken from it."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise, repeat
from typing import NamedTuple

from agents.deck.pipeline.steps import Rejected, Step
from agents.deck.pipeline.view import identifiers, is_python
from agents.patterns import regex

_TOKEN = regex(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[][(){},]""")
_LEVELS = "debug|info|warning|error|critical"
_DEFINITION = regex(r"\s*(?:\w+ )*(?:def|function|func|fn) ")


class Call(NamedTuple):
    start: int
    end: int
    name: str
    arguments: tuple[str, ...]

    @property
    def is_plain(self) -> bool:
        return not any(argument.startswith(("*", "...")) for argument in self.arguments)

    def bound_to(self, parameters: Sequence[str]) -> dict[str, tuple[bool, str]]:
        """For each parameter that is passed: whether by name, and the value."""
        bound = {}
        for parameter, argument in zip(chain(parameters, repeat("")), self.arguments, strict=False):
            named = re.fullmatch(r"(\w+)\s*=(?![=>])\s*(.*)", argument, re.DOTALL)
            bound[named[1] if named else parameter] = bool(named), named[2] if named else argument
        return bound


def calls_in(text: str, name: str) -> list[Call]:
    """Those whose brackets close."""
    found = []
    for match in re.finditer(rf"(?<![\w$])(?<!def )(?<!function ){re.escape(name)}\(", text):
        depth, cuts = 1, [match.end() - 1]
        for token in _TOKEN.finditer(text[match.end() :]):
            depth += (token[0] in "([{") - (token[0] in ")]}")
            if depth == 0 or (depth == 1 and token[0] == ","):
                cuts.append(match.end() + token.start())
            if depth == 0:
                arguments = filter(None, (text[a + 1 : b].strip() for a, b in pairwise(cuts)))
                found.append(Call(match.start(), cuts[-1] + 1, name, tuple(arguments)))
                break
    return found


def with_call(step: Step, statement: str, reply: str) -> str:
    """The statement with its call fitted to the new parameters. Its own arguments stay."""
    old, was, now = calls_in(statement, step.subject)[0], step.parameters or (), step.new_parameters
    renames = {a: b for a, b in zip(was, now, strict=False) if a not in now and b not in was}
    ours = {renames.get(name, name): value for name, value in old.bound_to(was).items()}
    theirs = next((call.bound_to(now) for call in calls_in(reply, step.subject)), {})
    passed = {name: value for name, value in theirs.items() if name not in was} | ours
    arguments, needs_name = [], False
    for number, name in enumerate(now):
        if name not in passed:
            needs_name = True
            continue
        is_named, value = passed[name]
        is_early = any(not ours[later][0] for later in now[number:] if later in ours)
        needs_name = is_python(step.place.path) and (needs_name or (is_named and not is_early))
        # A generator needs brackets of its own once it is not the only argument.
        is_bare = re.search(r" for \w", re.sub(r"[(\[{].*[)\]}]", "", value))
        if (
            is_python(step.place.path)
            and name not in ours
            and statement.count('"', 0, old.start) % 2
        ):
            # Before Python 3.12, an f-string cannot hold its own kind of quotes.
            value = value.replace('"', "'")
        arguments.append(f"{name}=" * needs_name + (f"({value})" if is_bare else value))
    if len(now) > len(was) and len(arguments) <= len(old.arguments):
        raise Rejected("It did not hold the call.", "Reply with that one call, changed.")
    return f"{statement[: old.start]}{old.name}({', '.join(arguments)}){statement[old.end :]}"


def not_awaited(step: Step, statement: str) -> str:
    """The statement without what waits for its calls: `await`, or an event loop."""
    for call in reversed(calls_in(statement, step.subject)):
        before, after = statement[: call.start], statement[call.end :]
        found = re.search(r"\b(?:await |(asyncio\.run\())([\w.]*)$", before)
        if found and (not found[1] or after.startswith(")")):
            own = found[2] + statement[call.start : call.end]
            statement = before[: found.start()] + own + after[bool(found[1]) :]
    return statement


def is_open(code: str) -> bool:
    tokens = _TOKEN.findall(code)
    return tokens.count("(") > tokens.count(")")


def new_statement(step: Step, old: str, reply: str) -> str:
    """The reply's statement that is most like the old one, without the set-up around it."""
    found: list[str] = []
    for line in reply.split("\n"):
        if found and is_open(found[-1]):
            found[-1] += f"\n{line}"
        else:
            found.append(line)
    wanted = r"^(?:await )?[\w.:]+!?\(" if step.replaces else rf"\b{re.escape(step.subject)}\("
    if step.replaces and not old.lstrip().startswith(step.replaces):
        wanted = "^" + re.escape(re.findall(r"\w+|\S", old)[0])
    found = [x for x in found if re.search(wanted, x.strip()) and not _DEFINITION.match(x)]
    if not found:
        raise Rejected("It did not hold the call.", "Reply with that one line, changed.")
    shared = identifiers(old) - identifiers(step.replaces)
    fits = {new: len(shared & identifiers(new)) for new in found}
    # A model may quote the old statement beside its new one.
    best = max(found, key=lambda new: (new.strip() != old.strip() and fits[new] > 0, fits[new]))
    name = best.partition("(")[0].strip()
    if step.replaces == "print" != name and (calls := calls_in(best, name)):
        levels = set(re.findall(rf"\b({_LEVELS})", step.instruction.lower()))
        name = re.sub(rf"(?<=\.)(?:{_LEVELS})$", min(levels), name) if len(levels) == 1 else name
        best = f"{name}({', '.join(_one_message(calls[0].arguments))})"
    return best.removesuffix(";") + ";" if old.rstrip().endswith(";") else best


def _one_message(arguments: tuple[str, ...]) -> list[str]:
    """Only `print` joins its arguments, and takes a file."""
    kept = [a for a in arguments if not re.match(r"(?:file|end|sep|flush)=", a)]
    if len(kept) < 2 or re.search(r"%[sdrf.]", kept[0]) or any(re.match(r"\w+=", a) for a in kept):
        return kept
    is_text = [bool(re.fullmatch(r"""(["'])[^"'%]*\1""", part)) for part in kept]
    pairs = list(zip(kept, is_text, strict=True))
    pattern = " ".join(part[1:-1] if plain else "%s" for part, plain in pairs)
    return [f'"{pattern}"', *(part for part, plain in pairs if not plain)]
