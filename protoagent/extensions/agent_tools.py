"""The tools that an agent's file leaves it, in our words or in those of other assistants.

A restriction that is not understood raises ConfigError, so it never leaves more rights.
"""

import difflib
import re
from collections.abc import Callable, Iterator
from typing import Any

from agents.core.actions import Capability
from agents.core.errors import ConfigError
from agents.deck.roles import PRESETS, TOOL_CAPABILITIES
from agents.patterns import regex
from protoagent.extensions.front_matter import MarkdownFile
from protoagent.settings.files import suggest

_ALLOW_KEYS = ("tools", "allowedtools", "allowtools", "enabledtools", "includetools", "coretools")
_DENY_KEYS = (
    *("disallowedtools", "deniedtools", "denytools", "disabledtools", "blockedtools"),
    *("excludetools", "excludedtools", "forbiddentools", "deny", "disallow"),
)
_MODE_KEYS = ("mode", "sandbox", "sandboxmode", "permissionmode", "approvalmode", "access")
_PERMISSION_KEYS = ("permission", "permissions")
RESTRICTING_KEYS = (*_ALLOW_KEYS, *_DENY_KEYS, *_MODE_KEYS, *_PERMISSION_KEYS, "readonly")

_READING_MODES = ("readonly", "read", "ro", "plan", "ask", "chat", "review")
_OPEN_MODES = (
    *("", "primary", "subagent", "all", "agent", "build", "code", "edit", "write", "readwrite"),
    *("default", "inherit", "auto", "allow", "acceptedits", "autoedit", "bypasspermissions"),
    *("yolo", "workspacewrite", "dangerfullaccess", "full"),
)
_ON, _OFF = ("true", "yes", "on", "1", "allow"), ("false", "no", "off", "0", "deny")
_RESTRICTION = regex(
    r"tool|permi|allow|den[yi]|block|forbid|prohibit|restrict|sandbox|only|writ|edit(?!or|ion)|shell"
    r"|bash|command|exec|access|approv|exclu|disable(?!modelinvocation)|polic|capabilit|hooks"
    r"|groups|rights|privileg|modif(?!ied)|mutat|dryrun|safe|autonom|paths|network"
)

_OTHER_NAMES = {
    "shell": ("bash", "execute", "run_shell_command", "run", "terminal", "runcommands"),
    "read_file": ("read", "view", "read_many_files"),
    "write_file": ("write", "create"),
    "edit_file": ("edit", "multiedit", "replace", "patch", "apply_patch", "editfiles"),
    "search": ("grep", "grep_search", "search_file_content"),
    "glob": ("find",),
    "list_files": ("list", "ls", "list_directory"),
}
_MEANINGS: dict[str, tuple[str, ...]] = {
    **{other: (tool,) for tool, others in _OTHER_NAMES.items() for other in others},
    **{tool: (tool,) for tool in TOOL_CAPABILITIES},
    **PRESETS,
    **dict.fromkeys(("*", "all"), PRESETS["coding"]),
    **dict.fromkeys(("none", "null", "~"), ()),
}
_FOREIGN_TOOL = regex(
    r"web_?(?:fetch|search)|google_web_search|fetch|browser|task|agent|todo_?(?:read|write)"
    r"|notebook_?(?:read|edit)|skill|slashcommand|killshell|killbash|bashoutput|exitplanmode"
    r"|askuserquestion|question|lsp|codesearch|doom_loop|external_directory|mcp.*|.+__.+"
)
_WRITING = {tool for tool, needs in TOOL_CAPABILITIES.items() if needs == Capability.WRITE}
_READING = {tool for tool, needs in TOOL_CAPABILITIES.items() if needs == Capability.READ}
# Other assistants have one tool where we have several that do the same.
_DOES_THE_SAME = {
    "edit_file": _WRITING - {"write_file"},
    "write_file": {"move_file", "delete_file"},
    "read_file": {"search", "context_pack"},
}
_TOOL_NAME = regex(r"[^\s,;\[\]\"'(]+(?:\([^)]*\))?")

Warn = Callable[[str], None]


def agent_tools(document: MarkdownFile, warn: Warn) -> list[str]:
    lists: list[list[str]] = []
    withheld: set[str] = set()
    for key, value in document.fields.items():
        try:
            if key in _ALLOW_KEYS and isinstance(value, dict):
                # A table switches single tools on or off, starting from all of them.
                on = [name for name, switch in value.items() if _word(switch) in _ON]
                lists.append(_granted(["coding", *on], warn))
                withheld |= _withheld([name for name in value if name not in on])
            elif key in _ALLOW_KEYS:
                lists.append(_granted(value, warn))
            else:
                withheld |= _restriction(key, value, warn)
        except ConfigError as error:
            raise ConfigError(f"{document.path}: {document.spelling(key)}: {error}") from None
    first, *others = lists or [list(PRESETS["coding"])]
    return [t for t in first if t not in withheld and all(t in other for other in others)]


def _restriction(key: str, value: Any, warn: Warn) -> set[str]:
    """The tools that one key takes away."""
    if key in _DENY_KEYS:
        return _withheld(value)
    if key in _PERMISSION_KEYS and isinstance(value, dict):
        return {tool for name, rule in value.items() for tool in _denied(name, rule, warn)}
    if key == "readonly" or key in (*_MODE_KEYS, *_PERMISSION_KEYS):
        closed, open_ = (_ON, _OFF) if key == "readonly" else (_READING_MODES, _OPEN_MODES)
        if _word(value) not in (*closed, *open_):
            advice = "true or false" if key == "readonly" else "read-only, or list its `tools:`"
            raise ConfigError(f"{str(value)[:60]!r} is not understood. Write {advice}.")
        return set(TOOL_CAPABILITIES) - _READING if _word(value) in closed else set()
    if key not in ("name", "purpose", "description") and _may_restrict(key, value):
        raise ConfigError("this restriction is not understood. List the agent's `tools:` instead.")
    return set()


def _may_restrict(key: str, value: Any) -> bool:
    if _RESTRICTION.search(key.lower()) or _word(value) in ("deny", "denied", "readonly"):
        return True
    return isinstance(value, dict) and any(_may_restrict(*entry) for entry in value.items())


def _denied(name: str, rule: Any, warn: Warn) -> set[str]:
    """One entry of a `permission` table: `edit: deny`, or `deny: [Edit]`."""
    if name.lower() == "allow" or _word(rule) in _ON:
        return set()
    if name.lower() in ("deny", "ask"):
        return _withheld(rule)
    if isinstance(rule, dict) and all(_word(each) in _ON for each in rule.values()):
        return set()
    tools = _withheld(name)
    tools |= _WRITING if tools & _WRITING else set()
    if tools and _word(rule) not in _OFF:
        warn(f"{name} is left out: its permission can only be allow or deny here.")
    return tools


def _granted(value: Any, warn: Warn) -> list[str]:
    names = list(_names(value))
    if unknown := [name for name in names if name not in _MEANINGS]:
        advice = suggest(unknown[0], [*PRESETS, *TOOL_CAPABILITIES])
        warn(f"left out tools that do not exist here: {', '.join(unknown)}. {advice}")
    return list(dict.fromkeys(tool for name in names for tool in _MEANINGS.get(name, ())))


def _withheld(value: Any) -> set[str]:
    tools: set[str] = set()
    for entry in _names(value):
        name = entry.partition("(")[0]
        if name not in _MEANINGS and not _FOREIGN_TOOL.fullmatch(name):
            near = difflib.get_close_matches(name, _MEANINGS, n=1) or TOOL_CAPABILITIES
            raise ConfigError(f"there is no tool {name!r}. {suggest(name, near)}")
        for tool in _MEANINGS.get(name, ()):
            tools |= {tool, *(() if name == tool else _DOES_THE_SAME.get(tool, ()))}
    return tools | _WRITING if {"edit_file", "write_file"} <= tools else tools


def _names(value: Any) -> Iterator[str]:
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, str):
            raise ConfigError("tools must be a preset, or a list of names.")
        yield from (name for name in _TOOL_NAME.findall(item.lower()) if name != "-")


def _word(value: Any) -> str | None:
    return re.sub(r"[-_\s]", "", value.lower()) if isinstance(value, str) else None
