"""Every failure that quizharness expects, each with the exit status the CLI gives it.

QuizharnessError
├── InputError          a file, template or setting must be fixed
│   └── MissingExtra
├── EndpointError       the server cannot be used, so the run stops
│   └── BudgetSpent
└── StorageError        the run folder cannot be written
"""


class QuizharnessError(Exception):
    exit_status = 1


class InputError(QuizharnessError):
    """One or more problems, each naming its place and its remedy."""

    exit_status = 2

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class MissingExtra(InputError):
    def __init__(self, extra: str) -> None:
        super().__init__(
            f'This needs the "{extra}" extra. In the quizharness folder: pip install ".[{extra}]"'
        )


class EndpointError(QuizharnessError):
    pass


class BudgetSpent(EndpointError):
    pass


class StorageError(QuizharnessError):
    pass
