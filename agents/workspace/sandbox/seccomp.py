"""A filter for the ways to the host that Linux's namespaces leave open."""

import errno
import platform
import struct

from agents.workspace.sandbox.protocol import SetUpError

# By machine: the kernel's code for it, the number of `socket`, and those of the key ring's calls.
_MACHINES = {
    "x86_64": (0xC000003E, 41, (248, 249, 250)),
    "aarch64": (0xC00000B7, 198, (217, 218, 219)),
    "riscv64": (0xC00000F3, 198, (217, 218, 219)),
}
_IO_URING_SETUP = 425
_AF_VSOCK = 40
_X32_CALLS = 0x40000000
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER, _MACHINE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000 | errno.ENOSYS


def system_call_filter() -> bytes:
    """Refuses the user's key ring, sockets to a hypervisor, and io_uring, which can make those."""
    if platform.machine() not in _MACHINES:
        raise SetUpError(f"The sandbox does not know the system calls of {platform.machine()}.")
    machine, socket, key_ring = _MACHINES[platform.machine()]
    refuse = (_RETURN, 0, 0, _REFUSE)
    # An instruction is: what to do, how many to skip if true and if false, and a value.
    program = [(_LOAD, 0, 0, _MACHINE), (_IF_EQUAL, 1, 0, machine), refuse]
    program += [(_LOAD, 0, 0, _NUMBER), (_IF_AT_LEAST, 0, 1, _X32_CALLS), refuse]
    for number in (*key_ring, _IO_URING_SETUP):
        program += [(_IF_EQUAL, 0, 1, number), refuse]
    program += [(_IF_EQUAL, 0, 3, socket), (_LOAD, 0, 0, _FIRST_ARGUMENT)]
    program += [(_IF_EQUAL, 0, 1, _AF_VSOCK), refuse, (_RETURN, 0, 0, _ALLOW)]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
