"""One call that changes. The model sees it alone, with nested calls named away."""

import re
from itertools import pairwise
from typing import NamedTuple

from agents.deck.pipeline.steps import Rejected, Step
from agents.deck.pipeline.view import identifiers
from agents.patterns import regex

_TOKEN = regex(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[][(){},]""")
_DEFINITION = regex(r"\s*(?:\w+ )*(?:def|function|func|fn) ")


class Call(NamedTuple):
    start: int
    end: int
    name: str
    arguments: tuple[str, ...]

    def masked(self, parameters: tuple[str, ...]) -> tuple[str, dict[str, str]]:
        """The call, and the arguments that stand in it under their parameters' names."""
        pairs = zip(parameters, self.arguments, strict=False)
        hidden = {p: a for p, a in pairs if "(" in a and not re.match(r"\w+\s*=|\*", a)}
        names = {argument: parameter for parameter, argument in hidden.items()}
        return f"{self.name}({', '.join(names.get(a, a) for a in self.arguments)})", hidden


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


def with_call(statement: str, reply: str, name: str, parameters: tuple[str, ...]) -> str:
    """The statement with the reply's arguments in its call."""
    old, written = calls_in(statement, name)[0], calls_in(reply, name)
    if not written:
        raise Rejected("It did not hold the call.", "Reply with that one call, changed.")
    hidden, arguments = old.masked(parameters)[1], []
    for argument in written[0].arguments:
        value = re.sub(r"^\w+\s*=(?![=>])\s*", "", argument)
        key, value = argument.removesuffix(value), hidden.get(value, value)
        # A generator needs brackets of its own once it is not the only argument.
        is_bare = re.search(r" for \w", re.sub(r"[(\[{].*[)\]}]", "", value))
        arguments.append(key + (f"({value})" if is_bare else value))
    has_lost = any(part not in "".join(arguments) for part in hidden.values())
    if has_lost and len(arguments) >= len(old.arguments):
        raise Rejected("It lost an argument.", "Keep the arguments that it has.")
    return f"{statement[: old.start]}{name}({', '.join(arguments)}){statement[old.end :]}"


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
    found = [x for x in found if re.search(wanted, x.strip()) and not _DEFINITION.match(x)]
    if not found:
        raise Rejected("It did not hold the call.", "Reply with that one line, changed.")
    shared = identifiers(old) - identifiers(step.replaces)
    fits = {new: len(shared & identifiers(new)) for new in found}
    # A model may quote the old statement beside its new one.
    best = max(found, key=lambda new: (new.strip() != old.strip() and fits[new] > 0, fits[new]))
    name = best.partition("(")[0].strip()
    if step.replaces == "print" != name and (calls := calls_in(best, name)):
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
