"""Writes Python values as the command reads them."""

import json
import os
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from decimal import Decimal

from ._documents import Document
from ._errors import InvalidInput

#: Credits, or a cap for each site.
Budget = float | Decimal | str | Mapping[str, float]
#: A timedelta, or text such as "2h".
Duration = timedelta | str
Deadline = datetime | Duration
FilePath = str | os.PathLike[str]


def text(value: object) -> str:
    """Gives one value as a user would type it."""
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}s"
    if isinstance(value, datetime):
        return value.astimezone().isoformat(timespec="seconds")
    return str(os.fspath(value) if isinstance(value, os.PathLike) else value)


def budget_text(budget: Budget) -> str:
    if isinstance(budget, Mapping):
        return ",".join(f"{site}={budget_text(cap)}" for site, cap in budget.items())
    if isinstance(budget, float):
        # Credits have six decimals, and 0.1 + 0.2 has more.
        return f"{budget:.6f}"
    return str(budget)


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _plain(value: object, key: object = None) -> object:
    if isinstance(value, Mapping):
        if key == "budget":
            return {site: budget_text(cap) for site, cap in value.items()}
        return {str(name): _plain(item, name) for name, item in value.items() if item is not None}
    if isinstance(value, Iterable) and _is_list(value):
        return [_plain(item) for item in value]
    if key == "budget" and isinstance(value, float):
        return budget_text(value)
    return value if isinstance(value, bool) else text(value)


class Application:
    """An application that is given as Python values, with the keys of a file."""

    def __init__(self, keys: Mapping[str, object]) -> None:
        self._tables: Document = {}
        #: The values of each parameter, by their text.
        self._parameters: dict[str, dict[str, object] | range] = {}
        keys = self._with_sweep(keys)
        stages = keys.get("stages")
        if isinstance(stages, list | tuple):
            keys["stages"] = [self._with_sweep(stage) if isinstance(stage, Mapping) else stage for stage in stages]
        #: What the command reads in place of a file. JSON is YAML too.
        self.message = {"text": json.dumps(_plain(keys), ensure_ascii=False, indent=1), "tables": self._tables}

    def restore(self, row: Document) -> None:
        """Puts the values that were given in place of the parameters' text."""
        for name, values in self._parameters.items():
            column = f"param.{name}" if f"param.{name}" in row else name
            cell = row.get(column)
            if isinstance(cell, str) and isinstance(values, range):
                row[column] = int(cell) if cell.lstrip("-").isdecimal() else cell
            elif isinstance(cell, str) and isinstance(values, dict):
                row[column] = values.get(cell, cell)

    def _with_sweep(self, keys: Mapping[str, object]) -> dict[str, object]:
        sweep = keys.get("sweep")
        if isinstance(sweep, Mapping):
            sweep = {name: self._axis(name, values) for name, values in sweep.items()}
        elif hasattr(sweep, "to_dict"):  # A pandas.DataFrame.
            sweep = self._table(sweep.to_dict("records"))
        elif isinstance(sweep, Iterable) and _is_list(sweep):
            sweep = self._table(list(sweep))
        return {**keys, "sweep": sweep}

    def _cell(self, name: str, value: object) -> str:
        known = self._parameters.setdefault(name, {})
        if isinstance(known, dict):
            known[text(value)] = value
        return text(value)

    def _axis(self, name: str, values: object) -> object:
        if isinstance(values, range) and len(values) > 1 and values.step > 0:
            self._parameters[name] = values
            return f"{values[0]}..{values[-1]} step {values.step}"
        if isinstance(values, Iterable) and _is_list(values):
            return [self._cell(name, value) for value in values]
        return values if isinstance(values, str | Mapping) else [self._cell(name, values)]

    def _table(self, rows: list[object]) -> str:
        """Gives the name under which the command gets a table, with no guess at titles, units or totals in it."""
        tasks = [row for row in rows if isinstance(row, Mapping) and row]
        if not rows or len(tasks) < len(rows):
            raise InvalidInput("a sweep is a dictionary of lists, a list with a dictionary for each task, or a file")
        for number, task in enumerate(tasks, 1):
            if task.keys() != tasks[0].keys():
                raise InvalidInput(f"row {number} of the sweep has {list(task)}, but row 1 has {list(tasks[0])}")
        name = f"<table {len(self._tables) + 1}>"
        cells = [[self._cell(str(column), task[column]) for column in tasks[0]] for task in tasks]
        self._tables[name] = {"columns": [str(column) for column in tasks[0]], "rows": cells}
        return name
