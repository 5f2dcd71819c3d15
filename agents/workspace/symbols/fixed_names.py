"""Whether something outside the project's sight may call a method by its name."""

import re

from agents.patterns import regex
from agents.workspace.symbols.cautious_names import has_bases
from agents.workspace.symbols.dialects import GO, JAVA, LUA, PYTHON, RUBY, RUST
from agents.workspace.symbols.lookup import Target
from agents.workspace.symbols.member_names import LIBRARY_MEMBER, in_anonymous_class
from agents.workspace.symbols.nodes import field, inside, text_of
from agents.workspace.symbols.source import Occurrence

_SPECIAL = regex(r"__\w+__|constructor")
_JAVA_SPECIAL = ("equals", "hashCode", "main", "toString")
# Names that these languages or their libraries call without being told to.
_IMPLICIT = {
    "csharp": "Main|Dispose|GetEnumerator|GetAwaiter|Deconstruct|Add|Invoke(?:Async)?",
    "kotlin": "main",
    "swift": "main|callAsFunction|wrappedValue|projectedValue",
    "ruby": r"initialize\w*|to_\w+|each|call|hash|eql\?|inspect|coerce|\w+_missing\??|included"
    "|extended|inherited",
    "php": r"__\w+",
    "lua": r"__\w+",
    "scala": "main|apply|unapply|unapplySeq|update|map|flatMap|foreach|withFilter",
}
_BOUND_OUTSIDE = regex(r"\b(?:override|operator|extern(?:al)?|partial|actual|objc|IB\w+)\b")


def name_is_fixed_externally(target: Target, references: list[Occurrence]) -> bool:
    """Whether the language or a base type decides the member's name, or may."""
    token = target.token
    head = "\n".join(token.source.text.split("\n")[target.symbol.start - 1 : token.line])
    special = _SPECIAL.fullmatch(target.name) or target.name == target.owner
    trait = field(inside(token.node, "impl_item"), "trait")
    implemented = inside(token.node, "trait_item") and target.namesakes
    extends = any(
        text_of(use.receiver).partition("(")[0] == "super" and use.owner == target.owner
        for use in target.mentions
    )
    if special or trait or implemented or extends or re.search(r"\b[Oo]verride\b", head):
        return True
    return target.symbol.kind == "method" and _may_serve_a_library(target, head, references)


def name_may_be_implicit(target: Target) -> bool:
    """The same for the languages whose base types are not followed: any base may fix a name."""
    source, symbol = target.source, target.symbol
    head = "\n".join(source.text.split("\n")[symbol.start - 1 : target.token.line])
    if re.fullmatch(_IMPLICIT[source.dialect.name], target.name) or _BOUND_OUTSIDE.search(head):
        return True
    if symbol.kind not in ("method", "field"):
        # Rails finds a class by the name of its file.
        return source.dialect is RUBY and "config/application.rb" in target.project.all_paths
    if target.name == target.enclosing:
        return True
    # An extension, or a class that is opened again, can add a base in any file.
    files = target.project.spelling(target.enclosing) if source.dialect is not LUA else []
    inherits = any(has_bases(file, target.enclosing) for file in files)
    return inherits and not re.search(r"\bprivate\b", head)


def _may_serve_a_library(target: Target, head: str, references: list[Occurrence]) -> bool:
    dialect, name = target.source.dialect, target.name
    is_unused = all(target.holds(use.source, use) for use in references)
    if dialect is GO:
        # A Go type does not declare the interfaces that it satisfies.
        return name[0].isupper() and (is_unused or bool(LIBRARY_MEMBER.fullmatch(name)))
    if dialect is JAVA and (name in _JAVA_SPECIAL or in_anonymous_class(target.token)):
        return True
    if dialect is RUST or not target.project.hierarchy.has_outside_base(target.owner):
        return False
    if dialect is JAVA:
        words = set(head.split())
        return "static" not in words and not words.isdisjoint(("public", "protected"))
    return is_unused and not (dialect is PYTHON and name.startswith("_"))
