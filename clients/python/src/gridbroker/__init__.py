"""Run Python functions and sweeps across clusters, with a quote and a hard budget."""

from ._applications import quote, run
from ._command import Settings
from ._documents import Plan, Quote, Run, Status
from ._errors import (
    BudgetExhausted,
    Error,
    Infeasible,
    InvalidInput,
    LoadError,
    RemoteError,
    RemoteTraceback,
    RunFailed,
    TaskFailed,
)
from ._executor import Executor
from ._packing import Resources

__all__ = [
    "BudgetExhausted",
    "Error",
    "Executor",
    "Infeasible",
    "InvalidInput",
    "LoadError",
    "Plan",
    "Quote",
    "RemoteError",
    "RemoteTraceback",
    "Resources",
    "Run",
    "RunFailed",
    "Settings",
    "Status",
    "TaskFailed",
    "quote",
    "run",
]
