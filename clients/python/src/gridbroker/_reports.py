"""Reads what a task says of its calls."""

import base64
import pickle
from collections.abc import Iterator
from dataclasses import dataclass

from . import _site
from ._errors import LoadError, RemoteError, RemoteTraceback

ADVICE = "Name a Python that has what the call needs, with the Executor's python=, setup= or container="


@dataclass(frozen=True)
class Report:
    """One line of a task's stdout."""

    word: str
    call: int
    seconds: float
    value: bytes
    text: str

    def outcome(self) -> tuple[object, BaseException | None]:
        """Gives what a finished call returned, or else what to raise."""
        if self.word == _site.NOT_LOADED:
            return None, LoadError(f"{self.text}. {ADVICE}")
        if self.word == _site.NOT_PICKLED:
            return None, RemoteError(self.text)
        try:
            value = pickle.loads(self.value)
        except Exception as error:
            what = "result" if self.word == _site.RETURNED else "exception"
            return None, RemoteError(f"the call's {what} cannot be loaded here: {error!r}\n{self.text}".strip())
        if self.word == _site.RETURNED:
            return value, None
        # This works for a frozen dataclass too.
        BaseException.__setattr__(value, "__cause__", RemoteTraceback("\n" + self.text.rstrip()))
        return None, value


def read_reports(stdout: bytes) -> Iterator[Report]:
    """Leaves out a last line that is not whole, and whatever Python printed as it started."""
    for line in stdout.split(b"\n")[:-1]:
        if line.startswith(_site.MARK.encode() + b" "):
            _, word, call, seconds, value, text = line.split(b" ")
            yield Report(
                word.decode(), int(call), float(seconds), base64.b64decode(value), base64.b64decode(text).decode()
            )
