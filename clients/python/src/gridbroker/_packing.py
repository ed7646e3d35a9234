"""Decides which calls go into which task. It does no I/O, and has no clock.

Starting Python takes far longer than a short call, so short calls share a task. Long calls get one each, so that the
broker can spread them. A task that turns out to be long gives back the calls that it has not started.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from . import _site
from ._reports import Report

#: The seconds of work to put in a task: well above the start of Python, and well within the time slice.
PACK_SECONDS = _site.TIME_SLICE / 4
MAX_PACK_CALLS = 200
MAX_PACK_BYTES = 8 << 20
#: With this many tasks out, calls wait until they fill a task, or until a call has been timed.
EAGER_TASKS = 8


@dataclass(frozen=True)
class Resources:
    """What a call needs of one node. What is left out is as for the whole executor."""

    cores: int | None = None
    #: A size, such as "4G".
    memory: str | None = None
    gpus: int | None = None


@dataclass(eq=False)
class Call:
    number: int
    function: bytes
    arguments: bytes
    resources: Resources
    #: The task that has it, or None while it waits here.
    pack: "Pack | None" = None
    #: It has its outcome, or was cancelled.
    over: bool = False
    #: The most calls that its task may have.
    limit: int = MAX_PACK_CALLS


@dataclass(eq=False)
class Pack:
    """The calls of one task that have no outcome yet."""

    number: int
    calls: dict[int, Call]
    #: It was sent with several calls.
    shared: bool
    running: bool = False
    overran: bool = False
    started: set[int] = field(default_factory=set)


class Packer:
    def __init__(self, max_tasks: int) -> None:
        self._max_tasks = max_tasks
        self._waiting: deque[Call] = deque()
        self._recent_seconds: deque[float] = deque(maxlen=MAX_PACK_CALLS)
        self._sent = 0
        #: The tasks that have not ended.
        self.packs: dict[int, Pack] = {}

    def add(self, call: Call) -> None:
        self._waiting.append(call)

    def next_pack(self) -> Pack | None:
        """Takes the calls of the next task, if one is to be sent now."""
        if len(self.packs) >= self._max_tasks:
            return None
        while self._waiting and self._waiting[0].over:
            self._waiting.popleft()
        if not self._waiting:
            return None
        size = self._pack_size()
        size = size and min(size, self._waiting[0].limit)
        if len(self.packs) >= EAGER_TASKS and (size is None or len(self._waiting) < size):
            return None
        calls: list[Call] = []
        total = 0
        while self._waiting and len(calls) < (size or 1) and total < MAX_PACK_BYTES:
            if calls and self._waiting[0].resources != calls[0].resources:
                break
            call = self._waiting.popleft()
            if not call.over:
                calls.append(call)
                total += len(call.arguments)
        self._sent += 1
        pack = self.packs[self._sent] = Pack(self._sent, {call.number: call for call in calls}, len(calls) > 1)
        for call in calls:
            call.pack = pack
        return pack

    def _pack_size(self) -> int | None:
        if not self._recent_seconds:
            return None
        mean = sum(self._recent_seconds) / len(self._recent_seconds)
        return max(1, int(PACK_SECONDS / max(mean, PACK_SECONDS / MAX_PACK_CALLS)))

    def wants_output(self, pack: Pack) -> bool:
        """Says whether the output of a task that is still running could free a call, here or in the task."""
        return not pack.overran and (pack.shared or self._pack_size() != 1)

    def take_reports(self, pack: Pack, reports: Iterable[Report]) -> list[Report]:
        """Takes a task's reports so far, which may have been seen before. It gives the outcomes that are new."""
        outcomes = []
        for report in reports:
            if report.word == _site.STARTED:
                pack.started.add(report.call)
            elif report.word == _site.OVERRAN:
                if not pack.overran:
                    pack.overran = True
                    self._recent_seconds.append(_site.TIME_SLICE)
                    # As many calls as it has finished are known to fit in a task.
                    self._give_back(pack, limit=max(1, len(pack.started - pack.calls.keys())))
            elif call := pack.calls.pop(report.call, None):
                call.over = True
                # One very long call must not send thousands of short ones out alone.
                self._recent_seconds.append(min(report.seconds, _site.TIME_SLICE))
                outcomes.append(report)
        return outcomes

    def end(self, pack: Pack) -> list[Call]:
        """Takes the end of a task, after its reports. It gives the calls that fail with it."""
        del self.packs[pack.number]
        # A call that kills its process does not fail those behind it. If none has started, the fault is not a call's.
        if not pack.started.isdisjoint(pack.calls):
            self._give_back(pack, MAX_PACK_CALLS)
        for call in pack.calls.values():
            call.over = True
        return list(pack.calls.values())

    def _give_back(self, pack: Pack, limit: int) -> None:
        for call in reversed(list(pack.calls.values())):
            if call.number not in pack.started:
                del pack.calls[call.number]
                call.pack, call.limit = None, limit
                self._waiting.appendleft(call)

    def is_running(self, call: Call) -> bool:
        """Says whether it is too late to cancel a call. One call cannot be taken out of a shared task."""
        return not call.over and call.pack is not None and (call.pack.running or call.pack.shared)

    def cancel(self, call: Call) -> Pack | None:
        """Drops a call that is not running. It gives the task to cancel, if the call has one."""
        call.over = True
        if call.pack:
            call.pack.calls.clear()
        return call.pack
