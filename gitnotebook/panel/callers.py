"""Whose program is at the other end of a connection on loopback."""

import os
import socket
import sys
from contextlib import suppress

_LOOPBACK = f"{int.from_bytes(socket.inet_aton('127.0.0.1'), sys.byteorder):08X}"


def is_another_users(their_port: int, our_port: int) -> bool:
    """Say whether a connection comes from another user's program, which only Linux can tell.

    Root does not count as another user: it can read the files anyway, and it runs the tunnels of containers.
    """
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with suppress(OSError), open(table) as sockets:
            for _, theirs, ours, _, _, _, _, user, *_ in map(str.split, sockets):
                if theirs.endswith(f":{their_port:04X}") and ours.endswith(f"{_LOOPBACK}:{our_port:04X}"):
                    return int(user) not in (0, os.geteuid())
    return False
