"""Notice when a stage of a shell pipe fails, though the last one succeeds."""

import re
import signal
from collections.abc import Sequence

from agents.patterns import regex
from agents.workspace.supervisor import REMARKS_FD

# `pipefail` would skip what follows `git log | head &&`, so a trap only watches the stages. It lets
# be the pipes in sourced files, and those whose output is captured, as in `$(grep x f | wc -l)`.
# All is on one line, so that bash's messages keep their line numbers. `$_` is passed to keep it.
_WATCH = (
    f"exec 97>&{REMARKS_FD} 98>&1 {REMARKS_FD}>&-; "
    "_stages() { local _code _last=0 _all=(); "
    "[[ -z $1 && /dev/fd/1 -ef /dev/fd/98 ]] || return 0; shift; "
    "while (($# > 1)); do _all+=($1); _last=$1; shift; done; "
    '((_last)) || for _code in "${_all[@]-}"; do '
    "((_code == 0)) || echo stage=$_code >&97 || :; done; "
    "((BASH_SUBSHELL == ${_level--1})) || "
    '{ _level=$BASH_SUBSHELL; trap "$_watch" EXIT; }; }; '
    """_watch='{ _stages "${BASH_SOURCE-}" "${PIPESTATUS[@]-0}" "$_"; } 2>/dev/null'; """
    'set -T; trap "$_watch" DEBUG; '
)
_PIPE = regex(r"(?<!\|)\|(?!\|)")
_EXCUSED = regex(r"\|\|\s*(?:true|:)\s*$")
_BROKEN_PIPE = regex(r"[Bb]roken ?[Pp]ipe|EPIPE")


def with_pipes_watched(command: str) -> str:
    """A bash script that does the same, and leaves remarks for `failed_stage`."""
    return _WATCH + command if _PIPE.search(command) and not _EXCUSED.search(command) else command


def failed_stage(remarks: Sequence[str], output: str) -> int:
    """The status of a pipe's stage that failed for another reason than being cut short, or 0."""
    cut_short = {128 + signal.SIGPIPE}
    if _BROKEN_PIPE.search(output):
        # Python, Node and Rust ignore the signal, and exit with these after complaining.
        cut_short |= {1, 101, 120}
    codes = (int(found[1]) for word in remarks if (found := re.fullmatch(r"stage=(\d{1,3})", word)))
    return next((code for code in codes if code not in cut_short), 0)
