"""Starts the gridbroker command, which does all the reading, sending and fetching."""

import contextlib
import json
import shutil
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ._documents import Document
from ._errors import Error, InvalidInput
from ._values import FilePath, text

_EXIT_USAGE = 2
EXIT_LIMIT = 3


@dataclass(frozen=True)
class Settings:
    """The command's flags of these names. What is left out comes from its variables and its config file."""

    state: FilePath | None = None
    grid: FilePath | None = None
    local: bool = False
    broker: str | None = None
    token_file: FilePath | None = None
    ca_file: FilePath | None = None
    config: FilePath | None = None
    #: The command itself.
    program: FilePath = "gridbroker"


def _flags(values: Mapping[str, object]) -> Iterator[str]:
    for name, value in values.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            yield flag
        elif value is not None and value is not False:
            yield from (f"{flag}={text(item)}" for item in (value if isinstance(value, list | tuple) else [value]))


class Command:
    """A gridbroker process whose work ends when this process does, however that dies."""

    def __init__(self, words: list[str], flags: Mapping[str, object], settings: Settings | None, quiet: bool) -> None:
        chosen = dict(vars(settings or Settings()))
        name = text(chosen.pop("program"))
        program = shutil.which(name)
        if program is None:
            raise Error(f"the command {name} is not found; install it on PATH, or pass Settings(program=PATH)")
        line = [program, "attached", *words, "--json", *_flags({**chosen, **flags})]
        self._process = subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert self._process.stdin and self._process.stdout
        self._stdin, self.stdout = self._process.stdin, self._process.stdout
        self._last_notes: deque[str] = deque(maxlen=10)
        self._relay = threading.Thread(target=self._relay_notes, args=(quiet,), daemon=True)
        self._relay.start()

    def _relay_notes(self, quiet: bool) -> None:
        # A notebook shows sys.stderr, but not what a child process writes.
        assert self._process.stderr
        with self._process.stderr as notes:
            for line in notes:
                self._last_notes.append(line.decode(errors="replace"))
                if not quiet:
                    show(self._last_notes[-1])

    def send(self, message: object) -> None:
        """Writes a message. If the command has ended, its output says why."""
        with contextlib.suppress(BrokenPipeError, ValueError):
            self._stdin.write(json.dumps(message).encode() + b"\n")
            self._stdin.flush()

    def stop(self) -> None:
        """Has the command stop its work, settle its leases and end."""
        self._process.terminate()

    def wait(self) -> int:
        """Waits for the end of a command whose stdout has been read, and gives its exit code."""
        exit_code = self._process.wait()
        self._relay.join()
        self.stdout.close()
        with contextlib.suppress(BrokenPipeError):
            self._stdin.close()
        return exit_code

    def complaint(self) -> str:
        """Gives the error with which the command has ended."""
        notes = "".join(self._last_notes).strip()
        return ("\n" + notes).rpartition("\ngridbroker: ")[2].strip() or "the gridbroker command was killed"

    def error(self, answer: Document) -> Error:
        """Gives the exception for a command that has ended without doing its work."""
        kind = InvalidInput if self._process.returncode == _EXIT_USAGE else Error
        return kind(answer.get("error") or self.complaint())


def show(notes: str) -> None:
    """Writes to stderr, unless that is closed."""
    with contextlib.suppress(OSError, ValueError, AttributeError):
        sys.stderr.write(notes)
        sys.stderr.flush()
