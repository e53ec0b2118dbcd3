"""For `-o`, which may replace only what the same command wrote."""

from pathlib import Path

from memtest._core.errors import SpecError


def require_own(output: Path, mark: str, command: str) -> None:
    """`mark` is how each such file begins."""
    try:
        with output.open("rb") as file:
            head = file.read(200).removeprefix(b"\xef\xbb\xbf")
    except FileNotFoundError:
        return
    except OSError as error:
        raise SpecError(f"-o cannot write there: {error.strerror}.", "Name a file.", path=output) from None
    if head.strip() and not head.startswith(mark.encode()):
        cause = f"{command} did not write this file, so -o will not replace it."
        raise SpecError(cause, "Name a new file.", path=output)
