"""What to say when an optional library is not installed."""

from memtest._core.errors import SpecError


def missing_extra(what: str, extra: str) -> SpecError:
    """The error for `what`, such as 'The store "mem0"', which needs one of the package's extras."""
    return SpecError(
        f"{what} needs the extra [{extra}], which is not installed.",
        f'Run pip install ".[{extra}]" in your clone of memtest, or pip install "pytest-memtest[{extra}] @ git+URL".',
    )
