"""These need Optuna and pandas."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import status

import gridbroker


def test_an_optuna_search_goes_on_until_its_budget_ends():
    pytest.importorskip("optuna")
    example = Path(__file__).parents[1] / "examples" / "search.py"
    printed = subprocess.run([sys.executable, example, "15"], check=True, stdout=subprocess.PIPE, text=True).stdout
    trials, spent = re.match(r"(\d+) trials for (\S+) credits\nthe best is", printed).groups()
    end = status()
    assert int(trials) > 0 and float(spent) == end["spent"] <= 15
    assert end["state"] == "out_of_budget" and end["held"] == 0


def test_pandas_gives_the_sweep_and_takes_the_rows():
    pandas = pytest.importorskip("pandas")
    sweep = pandas.DataFrame({"n": [1, 2, 3], "rate": [0.5, 0.25, 1e-7]})
    script = 'echo "{\\"square\\": $((PARAM_n * PARAM_n))}" > "$GRIDBROKER_RESULT"'
    table = pandas.DataFrame(gridbroker.run({"script": script, "sweep": sweep}).rows)
    assert table[["n", "rate"]].equals(sweep)
    assert table["result.square"].tolist() == [1, 4, 9]
