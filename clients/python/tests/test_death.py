"""However Python ends, it leaves no task running."""

import os
import signal
import subprocess

import pytest
from conftest import PATIENCE, is_alive, script, status, wait_for

TASK = "echo $$ > $HOME/pid.new; mv $HOME/pid.new $HOME/pid; exec sleep 600"
RUN = f"import gridbroker; gridbroker.run({{'script': {TASK!r}}}, budget=2000)"
SUBMIT = f"import gridbroker, os; future = gridbroker.Executor(2000).submit(os.system, {TASK!r})\n"


def assert_nothing_is_left(home):
    wait_for(lambda: not is_alive((home / "pid").read_text().strip()))
    wait_for(lambda: status()["open_leases"] == 0)


@pytest.mark.parametrize("program", [RUN, SUBMIT + "future.result()"], ids=["run", "executor"])
def test_kill(each_broker, home, program):
    with script(program) as python:
        wait_for((home / "pid").exists)
        python.kill()
    assert_nothing_is_left(home)


@pytest.mark.parametrize("program", [RUN, SUBMIT + "future.result()"], ids=["run", "executor"])
def test_ctrl_c(home, program):
    # Tests that run in the background inherit a deafness to it.
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    with script(listen + program, start_new_session=True) as python:
        wait_for((home / "pid").exists)
        os.killpg(python.pid, signal.SIGINT)
        python.wait(PATIENCE)
    assert status()["open_leases"] == 0
    assert_nothing_is_left(home)


def test_kill_beside_a_fork_that_keeps_the_pipe(home):
    program = SUBMIT + "if os.fork() == 0:\n os.read(0, 1); os._exit(0)\nprint(flush=True); future.result()"
    with script(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as python:
        python.stdout.readline()
        wait_for((home / "pid").exists)
        python.kill()
        assert_nothing_is_left(home)


def test_kill_of_the_command_too(shared, home):
    with script(SUBMIT + "future.result()", start_new_session=True) as python:
        wait_for((home / "pid").exists)
        os.killpg(python.pid, signal.SIGKILL)
    assert_nothing_is_left(home)


def test_an_ordinary_exit_waits_for_the_calls(home):
    with script("import gridbroker, os; gridbroker.Executor().submit(os.system, 'touch $HOME/ran')") as python:
        assert python.wait(PATIENCE) == 0
    assert (home / "ran").exists() and status()["state"] == "done"
