import os
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import gridbroker

AREAS = {"command": "expr {{width}} * {{height}}", "sweep": {"width": range(1, 4), "height": [2, 3]}}


def test_values_come_back_as_rows(each_broker):
    run = gridbroker.run(AREAS, budget=1000 / 3, deadline=datetime.now() + timedelta(hours=1))
    got = [(row["width"], row["height"], row["state"], int(run.stdout(row))) for row in run.rows]
    assert got == [(width, height, "done", width * height) for width in (1, 2, 3) for height in (2, 3)]
    assert run.status.state == "done"
    assert run.status.spent == pytest.approx(sum(row["cost"] for row in run.rows))


def test_a_table_reaches_its_tasks_as_it_is():
    words = ["#1", " a, b ", 'it\'s "é" 🙂', "two\nlines", "{{x}}", "", "007", "Total"]
    Path("data").write_text("<&\\>")
    sweep = [{"word": word, "cost": 0.1 * number} for number, word in enumerate(words)]
    script = 'printf "%s%s" "$PARAM_word" "$QUOTED"\ncat data'
    run = gridbroker.run({"script": script, "sweep": sweep, "inputs": [Path("data")], "env": {"QUOTED": "\t'\"\\🙂"}})
    assert [run.stdout(row) for row in run.rows] == [word + "\t'\"\\🙂<&\\>" for word in words]
    assert [{"word": row["word"], "cost": row["param.cost"]} for row in run.rows] == sweep


def test_stages_have_their_own_folders():
    stages = [
        {"name": "make", "command": ["echo", "{{n}}"], "sweep": [{"n": 1}, {"n": 2}]},
        {"name": "join", "after": ["make"], "script": "cat inputs/make/*/stdout", "speculate": False},
    ]
    run = gridbroker.run({"stages": stages})
    assert [(row["n"], run.stdout(row)) for row in run.rows] == [(1, "1\n"), (2, "2\n"), (None, "1\n2\n")]


def test_a_plan_buys_a_file_and_a_second_run_reuses_it():
    Path("app.yaml").write_text("command: echo {{n}}\nsweep: {n: 1..3}\n")
    quote = gridbroker.quote("app.yaml", estimate=timedelta(minutes=1))
    assert quote.feasible and quote.tasks == 3
    plan = quote.plans[0]
    assert plan.budget >= plan.cost >= 180
    gridbroker.run("app.yaml", budget=plan.budget, deadline=plan.deadline, out="out")
    again = gridbroker.run(Path("app.yaml"), out="out", rerun="2", budget={"here": 100})
    assert again.status.document["tasks"]["reused"] == 2


def test_each_way_to_fail_has_its_exception():
    with pytest.raises(gridbroker.InvalidInput, match="comand"):
        gridbroker.run({"comand": "true"})
    with pytest.raises(gridbroker.InvalidInput, match="row 2"):
        gridbroker.quote({"command": "true", "sweep": [{"a": 1}, {"b": 2}]})
    with pytest.raises(gridbroker.Error, match="not found"):
        gridbroker.quote(AREAS, settings=gridbroker.Settings(program="no-such-program"))

    too_dear = {**AREAS, "estimate": "1h", "budget": 1, "sample_budget": 0}
    assert not gridbroker.quote(too_dear).feasible
    with pytest.raises(gridbroker.Infeasible) as refusal:
        gridbroker.run(too_dear)
    assert refusal.value.quote.document["nearest_budget"] > 1

    with pytest.raises(gridbroker.RunFailed) as failure:
        gridbroker.run({"command": "test {{n}} = 1", "sweep": {"n": [1, 2]}})
    assert [row["exit_code"] for row in failure.value.run.rows] == [0, 1]

    with pytest.raises(gridbroker.BudgetExhausted) as exhausted:
        gridbroker.run({"command": "sleep 600"}, budget=3)
    assert exhausted.value.run.status.spent <= 3


def test_settings_beat_the_variables(shared, monkeypatch):
    Path("token").write_text(os.environ["GRIDBROKER_TOKEN"])
    monkeypatch.setenv("GRIDBROKER_TOKEN", "wrong")
    with pytest.raises(gridbroker.InvalidInput, match="token"):
        gridbroker.Executor()
    run = gridbroker.run({"command": "true"}, settings=gridbroker.Settings(token_file="token"))
    assert run.status.document["account"] == "lab"
