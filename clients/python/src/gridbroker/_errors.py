"""The package's exceptions."""

from ._documents import Quote, Run


class Error(Exception):
    """The base of all the package's exceptions."""


class InvalidInput(Error):
    """The application or a setting was refused. Nothing was spent."""


class BudgetExhausted(Error):
    """The budget cannot pay for the rest. After `run`, the attribute `run` has the results so far."""

    def __init__(self, message: str, run: Run | None = None) -> None:
        super().__init__(message)
        self.run = run


class Infeasible(Error):
    """The budget or the deadline cannot be kept. It has the `quote` that says so or, after a sample, the `run`."""

    def __init__(self, message: str, quote: Quote | None = None, run: Run | None = None) -> None:
        super().__init__(message)
        self.quote = quote
        self.run = run


class RunFailed(Error):
    """Tasks failed, or the application was stopped. `run` has the results."""

    def __init__(self, message: str, run: Run | None = None) -> None:
        super().__init__(message)
        self.run = run


class TaskFailed(Error):
    """The process of a call died, passed its walltime or was cancelled from outside; or the broker was lost."""


class LoadError(Error):
    """The site's Python cannot load a function or its arguments."""


class RemoteError(Error):
    """A call's result or exception cannot be brought back. The message has what is known of it."""


class RemoteTraceback(Error):
    """The `__cause__` of a call's exception. Its text is the traceback at the site."""
