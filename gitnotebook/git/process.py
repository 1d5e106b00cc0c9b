"""A child process with three pipes. Importing and using `subprocess` instead adds a tenth to each hook and boot."""

import os
import select
from collections.abc import Mapping
from contextlib import suppress

# SIGPIPE and SIGXFSZ, which Python ignores, and which its children should not.
_RESTORED_SIGNALS = (13, 25)


class Process:
    def __init__(self, command: list[bytes], environment: Mapping[bytes, bytes]) -> None:
        (its_input, stdin), (stdout, its_output), (stderr, its_errors) = os.pipe(), os.pipe(), os.pipe()
        self.stdin, self.stdout, self.stderr = open(stdin, "wb", 0), open(stdout, "rb"), open(stderr, "rb")  # noqa: SIM115
        self._pid = self.status = 0
        ends = (its_input, its_output, its_errors)
        try:
            actions = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(ends)]
            self._pid = os.posix_spawnp(
                command[0], command, environment, file_actions=actions, setsigdef=_RESTORED_SIGNALS
            )
        finally:
            for end in ends:
                os.close(end)

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        for pipe in (self.stdin, self.stdout, self.stderr):
            pipe.close()
        with suppress(ChildProcessError):  # someone has set SIGCHLD to be ignored
            self.status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])

    def communicate(self, given: bytes) -> tuple[bytes, bytes]:
        """Its output and its errors, read while the input is written, so that no full pipe can stop it."""
        received: dict[int, list[bytes]] = {self.stdout.fileno(): [], self.stderr.fileno(): []}
        waiting, unsent, poller = {*received, self.stdin.fileno()}, memoryview(given), select.poll()
        for pipe in waiting:
            poller.register(pipe, select.POLLIN if pipe in received else select.POLLOUT)
        while waiting:
            for pipe, _ in poller.poll():
                if pipe in received:
                    received[pipe].append(os.read(pipe, 1 << 16))
                    is_done = not received[pipe][-1]
                else:
                    try:
                        unsent = unsent[os.write(pipe, unsent[: select.PIPE_BUF]) :]
                    except BrokenPipeError:
                        unsent = unsent[:0]
                    if is_done := not unsent:
                        self.stdin.close()
                if is_done:
                    poller.unregister(pipe)
                    waiting.remove(pipe)
        output, errors = map(b"".join, received.values())
        return output, errors
