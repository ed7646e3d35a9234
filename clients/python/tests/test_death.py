"""However Python ends, it leaves no task running."""

import os
import signal
import subprocess

import pytest
from conftest import PATIENCE, script, status, wait_for

# It holds a lock while it lives. A confined task has process ids and a home of its own, so neither would show that.
TASK = "os.path.expandvars('exec 9>$HOME/lock; flock 9; touch $HOME/began; exec sleep 600')"
RUN = f"import gridbroker, os; gridbroker.run({{'script': {TASK}}}, budget=2000)"
SUBMIT = f"import gridbroker, os; future = gridbroker.Executor(2000).submit(os.system, {TASK})\n"


def assert_nothing_is_left(home):
    wait_for(lambda: subprocess.run(["flock", "--nonblock", home / "lock", "true"]).returncode == 0)
    wait_for(lambda: status()["open_leases"] == 0)


@pytest.mark.parametrize("program", [RUN, SUBMIT + "future.result()"], ids=["run", "executor"])
def test_kill(each_broker, home, program):
    with script(program) as python:
        wait_for((home / "began").exists)
        python.kill()
    assert_nothing_is_left(home)


@pytest.mark.parametrize("program", [RUN, SUBMIT + "future.result()"], ids=["run", "executor"])
def test_ctrl_c(home, program):
    # Tests that run in the background inherit a deafness to it.
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    with script(listen + program, start_new_session=True) as python:
        wait_for((home / "began").exists)
        os.killpg(python.pid, signal.SIGINT)
        python.wait(PATIENCE)
    assert status()["open_leases"] == 0
    assert_nothing_is_left(home)


def test_kill_beside_a_fork_that_keeps_the_pipe(home):
    program = SUBMIT + "if os.fork() == 0:\n os.read(0, 1); os._exit(0)\nprint(flush=True); future.result()"
    with script(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as python:
        python.stdout.readline()
        wait_for((home / "began").exists)
        python.kill()
        assert_nothing_is_left(home)


def test_kill_of_the_command_too(shared, home):
    with script(SUBMIT + "future.result()", start_new_session=True) as python:
        wait_for((home / "began").exists)
        os.killpg(python.pid, signal.SIGKILL)
    assert_nothing_is_left(home)


def test_an_ordinary_exit_waits_for_the_calls(home):
    with script("import gridbroker, os; gridbroker.Executor().submit(os.system, 'touch $HOME/ran')") as python:
        assert python.wait(PATIENCE) == 0
    assert (home / "ran").exists() and status()["state"] == "done"
