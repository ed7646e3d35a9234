"""The program of a task: it makes a pack of calls, and reports each on a line of stdout.

It runs at the site, where this package need not be installed. It keeps to the syntax of Python 3.6, so that an old
Python can still say that it is the wrong one.
"""

import binascii
import os
import pickle
import sys
import threading
import time

#: A function's pickle has its bytecode, which changes with each minor version.
VERSION = "{}.{}".format(*sys.version_info)

#: After this many seconds a task starts no more calls, so that none waits long behind another.
TIME_SLICE = 1.0

#: The names of the files that the executor sends begin with this.
FILE_PREFIX = ".gridbroker-"

#: A line is MARK, one of the words below, the call's number, its seconds, and a value and a text in base64.
MARK = "gridbroker-call"
STARTED = "started"
RETURNED = "returned"
RAISED = "raised"
NOT_LOADED = "not-loaded"
NOT_PICKLED = "not-pickled"
#: The time slice has ended during a call. No other will start.
OVERRAN = "overran"


class Reporter:
    """Has the real stdout to itself. What calls print goes to stderr."""

    def __init__(self) -> None:
        self._stream = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)
        self._lock = threading.RLock()
        self._overran = False

    def report(self, word: str, call: int = 0, seconds: float = 0, value: bytes = b"", text: str = "") -> None:
        fields = [
            binascii.b2a_base64(field, newline=False).decode() for field in (value, text.encode(errors="replace"))
        ]
        with self._lock:
            print("\n" + MARK, word, call, seconds, *fields, file=self._stream, flush=True)

    def start(self, call: int) -> bool:
        """Reports that a call starts, unless it is too late for that."""
        with self._lock:
            if not self._overran:
                self.report(STARTED, call)
            return not self._overran

    def overrun(self) -> None:
        with self._lock:
            self._overran = True
            self.report(OVERRAN)


def traceback_text(error: BaseException) -> str:
    import traceback

    own_frame = error.__traceback__
    text = "".join(traceback.format_exception(type(error), error, own_frame.tb_next if own_frame else None))
    # The user knows a module as model.py, and not by its path in a task's zip file.
    for folder in sys.path:
        if os.path.basename(folder).startswith(FILE_PREFIX):
            text = text.replace(folder + os.sep, "")
    return text


def content(piece: "bytes | str") -> bytes:
    """Gives a pickle, which comes as the name of a file if it is large."""
    if isinstance(piece, bytes):
        return piece
    with open(piece, "rb") as file:
        return file.read()


def pickled(value: object) -> bytes:
    # Importing cloudpickle takes longer than all else in a short task.
    if value is None or type(value) in (bool, int, float, str, bytes):
        return pickle.dumps(value)
    import cloudpickle

    return bytes(cloudpickle.dumps(value))


def main() -> None:
    reporter = Reporter()
    pack = pickle.loads(content(sys.argv[1]) if len(sys.argv) > 1 else sys.stdin.buffer.read())
    # The caller's own modules come before those that are installed, as they do at home.
    sys.path[1:1] = [os.getcwd()] + [os.path.abspath(name) for name in pack["modules"]]
    sys.path[0] = os.path.abspath(sys.path[0])
    folder = os.getcwd()
    here = f"{sys.executable} ({VERSION}) at the site {os.environ.get('GRIDBROKER_SITE')}"
    timer = threading.Timer(TIME_SLICE, reporter.overrun)
    timer.daemon = True
    for call, function_piece, arguments_piece in pack["calls"]:
        if not reporter.start(call):
            break
        if pack["version"] != VERSION:
            reporter.report(NOT_LOADED, call, text=f"{here} cannot load a function of Python {pack['version']}")
            continue
        os.chdir(folder)
        began = time.monotonic()
        try:
            function = pickle.loads(content(function_piece))
            args, kwargs = pickle.loads(content(arguments_piece))
        except Exception as error:
            reporter.report(NOT_LOADED, call, text=f"{here} cannot load the call: {type(error).__name__}: {error}")
            continue
        # The imports of the first call are the task's cost, and a reason to pack more calls rather than fewer.
        if timer.ident is None:
            timer.start()
            began = time.monotonic()
        try:
            word, value, text = RETURNED, function(*args, **kwargs), ""
        except BaseException as error:
            word, value, text = RAISED, error, traceback_text(error)
        sys.stdout.flush()
        try:
            data = pickled(value)
        except Exception as error:
            what = "result" if word == RETURNED else "exception"
            word, data, text = NOT_PICKLED, b"", f"the call's {what} cannot be pickled: {error}\n{text}".strip()
        reporter.report(word, call, time.monotonic() - began, data, text)
    timer.cancel()


if __name__ == "__main__":
    main()
