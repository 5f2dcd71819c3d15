"""Whether a sandboxed command tried the network, by the counters of its own network namespace."""

from collections.abc import Sequence

from agents.workspace.supervisor import REMARKS_FD

# Only the shell's own commands are used, since the PATH is the user's.
NOTE_TRAFFIC = (
    "{ while read -r kind names && read -r kind values; do set -- $values; for name in $names; do "
    'case $1 in 0) ;; *) echo "$kind$name";; esac; shift; done; done </proc/net/snmp; '
    'while read -r name value; do case $name:$value in *:0) ;; *No*) echo "$name";; '
    f"esac; done </proc/net/snmp6; }} >&{REMARKS_FD} 2>/dev/null"
)
"""Leaves the name of each counter that is not zero as a remark."""
# With no resolver, a name is looked up at a port of the loopback where nothing listens.
_OUTWARD = frozenset({"Ip:OutNoRoutes", "Ip6OutNoRoutes", "Udp:NoPorts", "Udp6NoPorts"})


def tried_network(remarks: Sequence[str]) -> bool:
    """It looked up a name, addressed another machine, or called a server that it did not start."""
    unanswered = "Tcp:AttemptFails" in remarks and "Tcp:PassiveOpens" not in remarks
    return unanswered or not _OUTWARD.isdisjoint(remarks)
