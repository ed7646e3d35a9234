"""Finds the number below a limit whose Collatz sequence is longest."""

import json
import os
import signal
import sys

asked_to_save = []
signal.signal(signal.SIGUSR1, lambda *_: asked_to_save.append(True))

state = {"next": 1, "best": 1, "steps": 0}
if os.path.exists("state.json"):
    with open("state.json") as file:
        state = json.load(file)

for start in range(state["next"], int(sys.argv[1])):
    if asked_to_save:
        with open("state.json", "w") as file:
            json.dump({**state, "next": start}, file)
        sys.exit(0)
    n, steps = start, 0
    while n > 1:
        n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
    if steps > state["steps"]:
        state.update(best=start, steps=steps)

print(state["best"], "takes", state["steps"], "steps")
