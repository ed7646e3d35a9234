"""Quotes and runs whole applications."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ._command import EXIT_LIMIT, Command, Settings
from ._documents import Document, Quote, Run, Status
from ._errors import BudgetExhausted, Infeasible, RunFailed
from ._values import Application, Budget, Deadline, Duration, FilePath, budget_text


def quote(
    application: FilePath | Mapping[str, object],
    *,
    budget: Budget | None = None,
    deadline: Deadline | None = None,
    estimate: Duration | None = None,
    optimize: str | None = None,
    out: FilePath | None = None,
    settings: Settings | None = None,
) -> Quote:
    """Says what an application would cost and when it would end. It spends nothing.

    The application is a file, or a dictionary with the keys of one. The other arguments are the command's flags.
    A quote that cannot keep its limits is returned too: see its `feasible`.
    """
    flags = {"deadline": deadline, "estimate": estimate, "optimize": optimize, "out": out}
    answer = _ask("quote", application, budget, flags, settings, quiet=True)
    if "plans" not in answer.document:
        raise answer.command.error(answer.document)
    return Quote.from_document(answer.document)


def run(
    application: FilePath | Mapping[str, object],
    *,
    budget: Budget | None = None,
    deadline: Deadline | None = None,
    estimate: Duration | None = None,
    optimize: str | None = None,
    out: FilePath | None = None,
    rerun: str | Sequence[str] | None = None,
    settings: Settings | None = None,
    quiet: bool = False,
) -> Run:
    """Runs an application, waits for it, and fetches its results. It takes the arguments of `quote`.

    Progress goes to stderr unless it is `quiet`. Unless every task is done it raises Infeasible, BudgetExhausted or
    RunFailed. The application stops at a KeyboardInterrupt, and if Python dies.
    """
    flags = {"deadline": deadline, "estimate": estimate, "optimize": optimize, "out": out, "rerun": rerun}
    answer = _ask("run", application, budget, flags, settings, quiet)
    document, command = answer.document, answer.command
    if "plans" in document:
        raise Infeasible(document["reason"], quote=Quote.from_document(document))
    if not document.get("out"):
        raise command.error(document)
    result = _read_results(document, answer.values)
    if answer.exit_code == 0:
        return result
    if document["state"] == "out_of_budget":
        raise BudgetExhausted(command.complaint(), result)
    if answer.exit_code == EXIT_LIMIT:
        raise Infeasible(command.complaint(), run=result)
    raise RunFailed(": ".join(filter(None, [command.complaint(), document.get("reason")])), result)


@dataclass(frozen=True)
class _Answer:
    command: Command
    exit_code: int
    document: Document
    values: Application | None


def _ask(
    verb: str,
    application: FilePath | Mapping[str, object],
    budget: Budget | None,
    flags: Mapping[str, object],
    settings: Settings | None,
    quiet: bool,
) -> _Answer:
    flags = {**flags, "budget": None if budget is None else budget_text(budget)}
    if isinstance(application, Mapping):
        values, file = Application(application), "-"
    else:
        values, file = None, os.path.abspath(application)
    command = Command([verb, file], flags, settings, quiet)
    try:
        if values:
            command.send(values.message)
        output = command.stdout.read()
    except BaseException:
        command.stop()
        command.stdout.read()
        command.wait()
        raise
    return _Answer(command, command.wait(), json.loads(output or "{}"), values)


def _read_results(status: Document, values: Application | None) -> Run:
    out = Path(status["out"])
    with (out / "results.jsonl").open("rb") as lines:
        rows = [json.loads(line) for line in lines]
    if values:
        for row in rows:
            values.restore(row)
    return Run(Status.from_document(status), out, rows)
