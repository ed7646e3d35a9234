"""Each test has a home folder of its own, and runs the gridbroker that is on PATH."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

# Far above what any step takes, even on a loaded machine.
PATIENCE = 180


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GRIDBROKER_", "XDG_")):
            monkeypatch.delenv(name)
    # A core costs one credit a second.
    (tmp_path / "grid.yaml").write_text("sites: [{name: here, clusters: [{name: c, cores_per_node: 2, price: 3600}]}]")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GRIDBROKER_GRID", str(tmp_path / "grid.yaml"))
    monkeypatch.setenv("GRIDBROKER_DEDICATED", "true")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def command(*words):
    return subprocess.run(["gridbroker", *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def status(application="1"):
    return json.loads(command("status", application, "--json"))


def wait_for(condition):
    give_up = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < give_up, "gave up waiting"
        time.sleep(0.05)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@contextlib.contextmanager
def started(*words, **options):
    with subprocess.Popen(words, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def script(text, **options):
    return started(sys.executable, "-c", text, **options)


@pytest.fixture
def shared(home, monkeypatch):
    """Starts a broker, and points the variables at it with the token of an account."""
    own = ["--state", str(home / "broker")]
    # An account's tasks are confined, so the site lists this Python and the test's folder.
    cluster = {"name": "c", "cores_per_node": 2, "price": 3600}
    site = {"name": "lab", "data": {"python": sys.prefix}, "workdirs": [str(home)], "clusters": [cluster]}
    (home / "shared.yaml").write_text(json.dumps({"sites": [site]}))
    flags = ["--grid", str(home / "shared.yaml"), "--listen", "127.0.0.1:0", "--json"]
    with started("gridbroker", "serve", *own, *flags, stdout=subprocess.PIPE) as serve:
        answer = ""
        while "}" not in answer:
            line = serve.stdout.readline()
            assert line, "serve has ended"
            answer += line
        command("account", "add", "lab", *own)
        command("account", "grant", "lab", "1000000", *own)
        monkeypatch.setenv("GRIDBROKER_TOKEN", command("token", "create", "--account", "lab", *own).strip())
        monkeypatch.setenv("GRIDBROKER_BROKER", json.loads(answer)["url"])
        monkeypatch.delenv("GRIDBROKER_GRID")
        yield


@pytest.fixture(params=["local", "shared"])
def each_broker(request):
    if request.param == "shared":
        request.getfixturevalue("shared")
