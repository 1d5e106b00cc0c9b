"""What agent hosts call: `git quaderno hook`, with JSON on standard input. It always exits 0, and is quick to load."""

import json
import os
import select
import sys
import time

from gitnotebook.agents.dispatch import respond
from gitnotebook.hosts.registry import host_of

_PATIENCE = 1.0
_LARGEST_PAYLOAD = 1 << 25


def _read_payload() -> object:
    """A host may leave the pipe open, with or without writing to it."""
    received = bytearray()
    deadline = time.monotonic() + _PATIENCE
    while select.select([0], [], [], max(deadline - time.monotonic(), 0))[0] and (chunk := os.read(0, 1 << 20)):
        received += chunk
        if len(received) > _LARGEST_PAYLOAD:
            break
        if chunk.rstrip().endswith(b"}"):
            try:
                return json.loads(received)
            except ValueError:
                continue
    return None


def run_agent_hook(arguments: list[str]) -> int:
    words = [part for argument in arguments for part in argument.split("=", 1)]
    flags = dict(zip(words[::2], words[1::2], strict=False))
    payload = _read_payload()
    if not isinstance(payload, dict):
        return 0
    host = host_of(payload, flags.get("--host", ""))
    event = host.read(payload, flags.get("--event") or str(payload.get("hook_event_name")))
    if answer := respond(host, event):
        reply = json.dumps(host.write(event, answer), ensure_ascii=False)
        sys.stdout.buffer.write(reply.encode(errors="replace") + b"\n")
        sys.stdout.buffer.flush()
    return 0
