"""Rules that allow every command with a given start. They are judged word by word."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from agents.patterns import regex

_INTERPRETER = regex(
    r"(?:python|pypy|node|nodejs|ruby|perl|php|lua|luajit|java|julia|tclsh|[a-z]{0,2}sh)[\d.]*"
    r"|Rscript|tsx|ts-node|osascript|py"
)
_WRAPPERS = frozenset(
    """env xargs find sudo doas su time timeout nice ionice nohup setsid stdbuf watch exec eval
    command builtin source . parallel strace gdb lldb valgrind flock chroot script ssh busybox awk
    gawk mawk sed tar rsync zip vi vim nvim emacs sqlite3 psql mysql tmux screen""".split()  # noqa: SIM905
)
"""Their arguments can name a program, or be one."""
_LAUNCHERS = (
    *((name,) for name in ("npx", "pnpx", "bunx", "uvx")),
    *(
        (name, "run")
        for name in ("uv", "poetry", "pipenv", "pdm", "hatch", "pipx", "pixi", "conda")
    ),
    *((name, "exec") for name in ("npm", "pnpm", "yarn", "bundle", "mise")),
    *((name, word) for name in ("npm", "pnpm", "yarn", "bun") for word in ("x", "dlx")),
    *(("go", "run"), ("deno", "run"), ("bun", "run"), ("uv", "tool", "run")),
)
"""What follows them is a command of its own."""
_HAVE_SUBCOMMANDS = frozenset(
    """git gh npm pnpm yarn bun deno cargo go uv pip pip3 poetry pipenv pdm hatch pipx pixi conda
    bundle mise docker podman kubectl make just dotnet mvn gradle""".split()  # noqa: SIM905
)
_OPEN_SUBCOMMANDS = frozenset(
    """eval exec run compose config rebase bisect submodule difftool mergetool filter-branch alias
    explore tool""".split()  # noqa: SIM905
)
"""Of those programs. A rule must go on past them."""
_OPENING_OPTION = regex(
    r"--?(?:exec\w*|toolexec|vettool|ldflags|eval|pre|script-shell|shell|call|node-options|require"
    r"|import|loader|config|compress-program|to-command|output)(?:=.*)?|--(?:upl|rece|ext-d|exe|open-f).*"
    r"|-[a-zA-Z]*O.*|[A-Z_]+=.*",
    re.DOTALL,
)
"""Options with which a harmless program starts another, or writes where it is told to."""
_LEAVES_PROJECT = regex(r"(?:^|=|^-\w)(?:/|\.\.(?:/|$))|/\.\.(?:/|$)")
_DESTRUCTIVE = frozenset({"rm", "mv", "dd", "shred", "chmod", "chown", "kill", "pkill", "killall"})
_PLAIN_WORD = regex(r"[A-Za-z][\w:-]*")


def covers(prefix: Sequence[str], argv: Sequence[str]) -> bool:
    rest = argv[len(prefix) :]
    if tuple(argv[: len(prefix)]) != tuple(prefix) or is_too_wide(prefix):
        return False
    return not any(_OPENING_OPTION.fullmatch(word) or _LEAVES_PROJECT.search(word) for word in rest)


def is_too_wide(prefix: Sequence[str]) -> bool:
    """Whether the words that may follow could name any program or code."""
    if not prefix or prefix[0].startswith("-"):
        return True
    program, rest = PurePosixPath(prefix[0]).name, tuple(prefix[1:])
    for launcher in _LAUNCHERS:
        if (program, *rest)[: len(launcher)] == launcher:
            return is_too_wide(prefix[len(launcher) :])
    if _INTERPRETER.fullmatch(program):
        if rest[:1] == ("-m",):
            return rest[1:2] in (("timeit",), ("pdb",), ("cProfile",)) or is_too_wide(rest[1:])
        return not rest or rest[0].startswith("-")
    if program in _HAVE_SUBCOMMANDS:
        words = [word for word in rest if word not in _OPEN_SUBCOMMANDS]
        is_script = program in ("npm", "pnpm", "yarn") and rest[:1] == ("run",)
        is_open = (
            rest[:1] != tuple(words[:1]) and not is_script and rest[:2] != ("compose", *words[:1])
        )
        return not words or words[0].startswith("-") or is_open
    return program in _WRAPPERS


def shortest_prefix(argv: Sequence[str]) -> tuple[str, ...]:
    """The rule to offer for a command, such as `npm test`; nothing if there is no safe one."""
    if not argv or PurePosixPath(argv[0]).name in _DESTRUCTIVE:
        return ()
    for length in range(1, min(len(argv), 5) + 1):
        if not is_too_wide(argv[:length]):
            # A second plain word is often a subcommand, and the narrower rule is the safer one.
            longer = length == 1 and len(argv) > 1 and _PLAIN_WORD.fullmatch(argv[1])
            prefix = tuple(argv[: 2 if longer else length])
            return prefix if covers(prefix, argv) else ()
    return ()
