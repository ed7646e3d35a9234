import concurrent.futures
import importlib
import os
import sys
import threading
import traceback
from pathlib import Path

import pytest
from conftest import PATIENCE, command, is_alive, status, wait_for

import gridbroker


def gate(path):
    """Gives a function that says that it runs, and then waits for the path."""

    def wait():
        import time

        path.with_suffix(".pid").write_text(str(os.getpid()))
        while not path.exists():
            time.sleep(0.02)
        return path.name

    return wait


def test_closures_run_and_short_calls_share_tasks(each_broker, capsys):
    large = bytes(range(256)) * 4096
    with gridbroker.Executor(budget=10_000) as executor:
        assert list(executor.map(lambda n: large[n], range(500))) == list(large[:500])
        assert executor.submit(lambda data, times: data * times, large, times=3).result() == large * 3
        assert list(executor.map(len, [large[n:20_000] for n in range(20)])) == [20_000 - n for n in range(20)]
        assert executor.submit(print, "said at the site").result() is None
    assert "said at the site" in capsys.readouterr().err
    end = executor.status.document
    assert executor.status.spent == status()["spent"]
    assert end["state"] == "done" and end["held"] == 0 and end["tasks"]["total"] < 400
    with pytest.raises(RuntimeError, match="after shutdown"):
        executor.submit(int)


def test_a_call_fails_alone_and_says_why():
    class Refusal(Exception):
        pass

    class Unloadable(Exception):
        def __init__(self, one, other):
            super().__init__(one + other)

    def deep_down(kind, *words):
        raise kind(*words)

    with gridbroker.Executor() as executor:
        error = executor.submit(deep_down, Refusal, "no").exception()
        assert isinstance(error, Refusal) and error.args == ("no",)
        assert "in deep_down" in "".join(traceback.format_exception(error))
        with pytest.raises(gridbroker.RemoteError, match=r"(?s)in deep_down.*Unloadable: ab"):
            executor.submit(deep_down, Unloadable, "a", "b").result()
        with pytest.raises(gridbroker.RemoteError, match="result cannot be pickled"):
            executor.submit(lambda: threading.Lock()).result()
        assert executor.submit(sys.exit, 4).exception().code == 4

        futures = [executor.submit(lambda n: os._exit(7) if n == 20 else n, n) for n in range(40)]
        with pytest.raises(gridbroker.TaskFailed, match="7"):
            futures.pop(20).result()
        assert [future.result() for future in futures] == [n for n in range(40) if n != 20]


def test_a_long_call_holds_up_no_other(home):
    with gridbroker.Executor() as executor:
        executor.submit(int).result()
        # With the lock held, the three leave as one task.
        with executor._changed:
            before, long, after = executor.submit(int, 1), executor.submit(gate(home / "go")), executor.submit(int, 2)
        try:
            assert (before.result(PATIENCE), after.result(PATIENCE)) == (1, 2)
            wait_for(long.running)
            assert not long.cancel()
        finally:
            (home / "go").touch()
    assert long.result() == "go"


def test_cancelled_calls_do_not_run(home):
    with gridbroker.Executor(cores=2, max_workers=2) as executor:
        first = executor.submit(gate(home / "go"))
        try:
            wait_for(first.running)
            at_broker, cancelled, left = (executor.submit((home / f"ran-{n}").touch) for n in range(3))
            wait_for(lambda: status()["tasks"]["total"] == 2)
            assert cancelled.cancel() and cancelled.cancel()
            executor.shutdown(wait=False, cancel_futures=True)
            assert concurrent.futures.wait([at_broker, cancelled, left], PATIENCE).not_done == set()
            wait_for(lambda: status()["tasks"]["failed"] == 1)
        finally:
            (home / "go").touch()
    assert first.result() == "go" and at_broker.cancelled() and left.cancelled()
    assert list(home.glob("ran-*")) == []


def test_an_interrupt_stops_running_calls(home):
    with pytest.raises(KeyboardInterrupt), gridbroker.Executor() as executor:
        future = executor.submit(gate(home / "go"))
        wait_for(lambda: (home / "go.pid").exists() and (home / "go.pid").read_text())
        raise KeyboardInterrupt
    assert future.cancelled() and executor.status.state == "cancelled"
    assert not is_alive((home / "go.pid").read_text())


def test_the_budget_ends_with_its_own_exception(home):
    with gridbroker.Executor(budget=3) as executor:
        futures = [executor.submit(gate(home / "never")) for _ in range(20)]
        assert {type(future.exception(PATIENCE)) for future in futures} == {gridbroker.BudgetExhausted}
        assert isinstance(executor.submit(int).exception(), gridbroker.BudgetExhausted)
    assert 0 < executor.status.spent <= 3 and executor.status.state == "out_of_budget"
    tasks = executor.status.document["tasks"]
    assert tasks["failed"] == tasks["total"]


def test_a_cancel_from_outside_fails_every_call(home):
    with gridbroker.Executor() as executor:
        futures = [executor.submit(gate(home / "never")) for _ in range(20)]
        wait_for((home / "never.pid").exists)
        command("cancel", executor.status.id)
        futures.append(executor.submit(int))
    for future in futures:
        with pytest.raises(gridbroker.TaskFailed, match="cancelled"):
            future.result()


def test_calls_get_their_resources_files_and_modules(home, monkeypatch):
    (home / "own" / "parts").mkdir(parents=True)
    (home / "own" / "parts" / "__init__.py").write_text(
        "def fail(): 1 / 0\ndef read():\n    from .later import NAME\n    return open(NAME).read()"
    )
    (home / "own" / "parts" / "later.py").write_text("NAME = 'data.txt'")
    Path("data.txt").write_text("sent")
    monkeypatch.syspath_prepend(home / "own")

    def seen():
        return os.environ["GRIDBROKER_CORES"], os.environ["COLOUR"]

    with gridbroker.Executor(inputs=["data.txt"], env={"COLOUR": "red"}) as executor:
        assert executor.submit(seen).result() == ("1", "red")
        assert executor.submit_with(gridbroker.Resources(cores=2), seen).result() == ("2", "red")
        assert executor.submit(importlib.import_module("parts").read).result() == "sent"
        error = executor.submit(importlib.import_module("parts").fail).exception()
        assert 'File "parts/__init__.py", line 1, in fail' in str(error.__cause__)
        for impossible in gridbroker.Resources(cores=3), gridbroker.Resources(memory="lots"):
            assert isinstance(executor.submit_with(impossible, seen).exception(), gridbroker.InvalidInput)
    with pytest.raises(gridbroker.InvalidInput, match=r"missing\.txt"):
        gridbroker.Executor(inputs=["missing.txt"])


def test_a_python_that_cannot_load_the_call_is_named(home, monkeypatch):
    with (
        gridbroker.Executor(python="python0") as executor,
        pytest.raises(gridbroker.LoadError, match="no python0 at the site here"),
    ):
        executor.submit(int).result()

    # This one sees no installed package, not even cloudpickle.
    (home / "bare").write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"')
    (home / "bare").chmod(0o755)
    with gridbroker.Executor(python=home / "bare") as executor:
        assert executor.submit(lambda: [1]).result() == [1]
        with pytest.raises(
            gridbroker.LoadError, match=r"at the site here cannot load the call.*No module named '_pytest'"
        ):
            executor.submit(pytest.approx, 1).result()
        monkeypatch.setattr("gridbroker._messages.VERSION", "3.5")
        with pytest.raises(gridbroker.LoadError, match=r"cannot load a function of Python 3\.5"):
            executor.submit(int).result()
