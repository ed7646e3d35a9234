"""The command's JSON documents, as Python values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

Document = dict[str, Any]


@dataclass(frozen=True)
class Plan:
    """One way to run an application. Pass its `budget` and `deadline` to `run` to buy it."""

    cost: float
    duration: timedelta
    budget: float | Mapping[str, float]
    deadline: timedelta
    chance: float
    chosen: bool

    @classmethod
    def from_document(cls, plan: Document) -> "Plan":
        return cls(
            cost=plan["cost"],
            duration=timedelta(seconds=plan["duration_s"]),
            budget=plan.get("site_budgets") or plan["budget"],
            deadline=timedelta(seconds=plan["deadline_s"]),
            chance=plan["chance"],
            chosen=plan["chosen"],
        )


@dataclass(frozen=True)
class Quote:
    """What an application would cost. `document` is all that `gridbroker quote --json` prints."""

    feasible: bool
    tasks: int
    #: From the cheapest to the fastest. There are none if nothing is known of the tasks' time.
    plans: Sequence[Plan]
    #: Which limit cannot be kept, or else what the times are based on.
    reason: str
    document: Document = field(repr=False)

    @classmethod
    def from_document(cls, quote: Document) -> "Quote":
        plans = [Plan.from_document(plan) for plan in quote["plans"] or ()]
        return cls(quote["feasible"], quote["tasks"], plans, quote.get("reason") or quote["note"], quote)


@dataclass(frozen=True)
class Status:
    """Where an application stands. `document` is all that `gridbroker status ID --json` prints."""

    id: str
    state: str
    spent: float
    document: Document = field(repr=False)

    @classmethod
    def from_document(cls, status: Document) -> "Status":
        return cls(status["id"], status["state"], status["spent"], status)


@dataclass(frozen=True)
class Run:
    """An application that has run. `pandas.DataFrame(run.rows)` is its table."""

    status: Status
    #: The results folder.
    out: Path
    #: A dictionary for each task, with the columns of results.csv.
    rows: list[Document] = field(repr=False)

    def folder(self, row: Document) -> Path:
        """Gives the folder that has the files of a row's task."""
        stage = str(row["stage"]) if self.status.document.get("stages") else ""
        return self.out / "tasks" / stage / str(row["index"])

    def stdout(self, row: Document) -> str:
        """Gives what a row's task printed."""
        file = self.folder(row) / "stdout"
        return file.read_text("utf-8", errors="replace") if file.exists() else ""
