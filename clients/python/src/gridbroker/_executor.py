"""An executor whose calls are the tasks of one open application."""

import atexit
import base64
import concurrent.futures
import itertools
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from types import TracebackType
from typing import Any, ParamSpec, TypeVar

import cloudpickle

from . import _site
from ._command import EXIT_LIMIT, Command, Settings, show
from ._documents import Document, Status
from ._errors import BudgetExhausted, Error, InvalidInput, LoadError, TaskFailed
from ._messages import EXIT_NO_PYTHON, TaskWriter
from ._packing import Call, Pack, Packer, Resources
from ._reports import ADVICE, read_reports
from ._values import Application, Budget, Deadline, Duration, FilePath, budget_text

P = ParamSpec("P")
T = TypeVar("T")


class _Future(concurrent.futures.Future[T]):
    """A future that asks its executor whether it is running, since a task may give a call back."""

    def __init__(self, executor: "Executor", call: Call) -> None:
        super().__init__()
        self._executor = executor
        self.call = call

    def running(self) -> bool:
        return self._executor._is_running(self.call)

    def cancel(self) -> bool:
        if self._executor._withdraw(self.call):
            self.mark_cancelled()
        return self.cancelled()

    def mark_cancelled(self) -> None:
        self._forget_pickles()
        super().cancel()
        self.set_running_or_notify_cancel()

    def finish(self, result: T, error: BaseException | None) -> None:
        self._forget_pickles()
        if error is None:
            self.set_result(result)
        else:
            self.set_exception(error)

    def _forget_pickles(self) -> None:
        # The caller may keep many futures for a long time.
        self.call = Call(self.call.number, b"", b"", self.call.resources, over=True)


class Executor(concurrent.futures.Executor):
    """Runs functions and closures on the grid, and never spends more than the budget.

    Once the budget cannot pay, the calls that are left raise BudgetExhausted. If Python dies, the calls are stopped.

    `cores`, `memory` and `gpus` are for each call. They and the arguments down to `container` mean what they do in an
    application's file. `python` is the site's interpreter, which must have this one's minor version. By default it is
    `python3` after a `setup` or in a `container`, and otherwise this one where a site has its path.
    `max_workers` is the most tasks that wait or run at the broker at once.
    """

    def __init__(
        self,
        budget: Budget | None = None,
        *,
        deadline: Deadline | None = None,
        name: str = "python",
        cores: int | None = None,
        memory: str | None = None,
        gpus: int | None = None,
        estimate: Duration | None = None,
        walltime: Duration | None = None,
        inputs: Sequence[FilePath] | None = None,
        env: Mapping[str, str] | None = None,
        sites: Sequence[str] | None = None,
        setup: str | Mapping[str, str] | None = None,
        container: FilePath | None = None,
        python: FilePath | None = None,
        max_workers: int = 1000,
        settings: Settings | None = None,
    ) -> None:
        if max_workers < 1:
            raise ValueError("max_workers must be at least 1")
        if python is not None:
            pythons = [os.fspath(python)]
        else:
            pythons = ["python3"] if setup or container else [sys.executable, "python3"]
        self._writer = TaskWriter(pythons)
        self._packer = Packer(max_workers)
        # It guards the packer and the fields below. Futures are finished outside it, as their callbacks may submit.
        self._changed = threading.Condition()
        self._futures: dict[int, _Future[Any]] = {}
        self._numbers = itertools.count(1)
        self._last_function = b""
        self._outbox: list[Document] = []
        self._shut_down = self._stopped = False
        #: Makes the exception of each call that is left once the command has ended.
        self._failure: Callable[[], Error] | None = None

        keys = {
            "name": name,
            "resources": asdict(Resources(cores, memory, gpus)),
            "walltime": walltime,
            "inputs": inputs,
            "outputs": [],
            "env": env,
            "sites": sites,
            "setup": setup,
            "container": container,
            # An application needs one to be read. Each task brings its own.
            "command": "true",
        }
        application = Application(keys)
        flags = {"budget": None if budget is None else budget_text(budget), "deadline": deadline, "estimate": estimate}
        self._command = Command(["executor", "-"], flags, settings, quiet=False)
        self._events = self._read_events()
        try:
            self._command.send(application.message)
            first: Document = next(self._events, {})
        except BaseException:
            self._command.stop()
            raise
        if "status" not in first:
            exit_code = self._command.wait()
            raise BudgetExhausted(self._command.complaint()) if exit_code == EXIT_LIMIT else self._command.error(first)
        #: The application's latest status. After `shutdown` it has the whole bill.
        self.status = Status.from_document(first["status"])
        self._pid = os.getpid()
        self._receiver = threading.Thread(target=self._receive, name="gridbroker receiver", daemon=True)
        self._receiver.start()
        threading.Thread(target=self._send, name="gridbroker sender", daemon=True).start()
        atexit.register(self._at_exit)

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> concurrent.futures.Future[T]:
        """Has `fn(*args, **kwargs)` run at a site, on a copy of them as they are now."""
        return self.submit_with(Resources(), fn, *args, **kwargs)

    def submit_with(
        self, resources: Resources, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> concurrent.futures.Future[T]:
        """Is `submit` for a call that needs other resources than the executor's."""
        function, arguments = cloudpickle.dumps(fn), cloudpickle.dumps((args, kwargs))
        with self._changed:
            if self._shut_down:
                raise RuntimeError("cannot schedule new futures after shutdown")
            # The calls of a map share one copy of a large closure.
            if function != self._last_function:
                self._last_function = function
            call = Call(next(self._numbers), self._last_function, arguments, resources)
            future: _Future[Any] = _Future(self, call)
            if self._failure:
                future.finish(None, self._failure())
            else:
                self._futures[call.number] = future
                self._packer.add(call)
                self._changed.notify()
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Closes the application once its calls have ended. A KeyboardInterrupt during the wait stops them."""
        with self._changed:
            self._shut_down = True
            futures = list(self._futures.values()) if cancel_futures else []
            self._changed.notify()
        # From the last, so that no call is sent in place of one that was cancelled.
        for future in reversed(futures):
            future.cancel()
        if wait:
            try:
                self._join()
            except BaseException:
                self.stop()
                raise

    def stop(self) -> None:
        """Cancels all calls, also those that are running, and waits until the leases are settled."""
        with self._changed:
            self._shut_down = self._stopped = True
        self._command.stop()
        self._join()

    def __enter__(self) -> "Executor":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is None or isinstance(error, Exception):
            self.shutdown()
        else:
            self.stop()

    def _join(self) -> None:
        if threading.current_thread() is not self._receiver:
            self._receiver.join()

    def _at_exit(self) -> None:
        if os.getpid() != self._pid:
            return
        # After an exception that nothing caught, nobody will read the results.
        if hasattr(sys, "last_value"):
            self.stop()
        else:
            self.shutdown()

    def _is_running(self, call: Call) -> bool:
        with self._changed:
            return self._packer.is_running(call)

    def _withdraw(self, call: Call) -> bool:
        with self._changed:
            if self._packer.is_running(call) or self._futures.pop(call.number, None) is None:
                return False
            if pack := self._packer.cancel(call):
                self._outbox.append({"cancel": pack.number})
            self._changed.notify()
            return True

    def _send(self) -> None:
        """Is the only writer to the command, so a message about a task follows the one that adds it."""
        while True:
            with self._changed:
                messages, self._outbox = self._outbox, []
                if self._failure or self._stopped:
                    return
                pack = self._packer.next_pack()
                calls = list(pack.calls.values()) if pack else []
                finished = self._shut_down and not self._futures
                if not (messages or pack or finished):
                    self._changed.wait()
            for message in messages:
                self._command.send(message)
            if pack:
                try:
                    self._command.send(self._writer.message(pack.number, calls))
                except Exception as error:
                    self._end_pack(pack, {"reason": f"it could not be sent: {error!r}"}, "")
            elif finished:
                self._command.send({"close": True})
                return

    def _read_events(self) -> Iterator[Document]:
        for line in self._command.stdout:
            if line == b"{\n":  # The command's own answer, which comes last.
                yield json.loads(line + self._command.stdout.read())
            elif line.endswith(b"\n"):
                yield json.loads(line)

    def _receive(self) -> None:
        last: Document = {}
        try:
            for last in self._events:
                self._handle(last)
        except BaseException:
            self._command.stop()
            self._command.stdout.read()
            raise
        finally:
            self._end(last)

    def _handle(self, event: Document) -> None:
        if "status" in event:
            known, self.status = self.status.document.get("notes", ()), Status.from_document(event["status"])
            show("".join(f"gridbroker: {note}\n" for note in event["status"].get("notes", ()) if note not in known))
        with self._changed:
            for task in event.get("running", ()):
                if pack := self._packer.packs.get(task["number"]):
                    pack.running = True
                    if task["runtime_s"] > _site.TIME_SLICE and self._packer.wants_output(pack):
                        self._outbox.append({"peek": pack.number})
                        self._changed.notify()
            output = event.get("output")
            pack = self._packer.packs.get(output["number"]) if output else None
        if not output or not pack:
            return
        stderr = base64.b64decode(output.get("stderr", "")).decode(errors="replace")
        show(stderr)
        reports = list(read_reports(base64.b64decode(output.get("stdout", ""))))
        with self._changed:
            outcomes = [(self._futures.pop(new.call), new) for new in self._packer.take_reports(pack, reports)]
            self._changed.notify()
        for future, report in outcomes:
            future.finish(*report.outcome())
        if "end" in output:
            self._end_pack(pack, output["end"], stderr)

    def _end_pack(self, pack: Pack, end: Document, stderr: str) -> None:
        with self._changed:
            failed = [self._futures.pop(call.number) for call in self._packer.end(pack)] if not self._failure else []
            self._changed.notify()
        last_lines = "\n".join(stderr.splitlines()[-10:])
        for future in failed:
            if end.get("invalid"):
                future.finish(None, InvalidInput(end["reason"]))
            elif end.get("exit_code") == EXIT_NO_PYTHON and not pack.started:
                future.finish(None, LoadError(f"{last_lines}. {ADVICE}"))
            else:
                reason = end.get("reason") or "its process ended before it returned"
                future.finish(None, TaskFailed(f"the call failed: {reason}\n{last_lines}".strip()))

    def _end(self, answer: Document) -> None:
        exit_code = self._command.wait()
        message = str(answer.get("error") or self._command.complaint())
        kind: type[Error] = BudgetExhausted if exit_code == EXIT_LIMIT else TaskFailed
        with self._changed:
            self._failure = lambda: kind(message)
            left, self._futures = self._futures, {}
            self._changed.notify()
        atexit.unregister(self._at_exit)
        for future in left.values():
            if self._stopped:
                future.mark_cancelled()
            else:
                future.finish(None, kind(message))
