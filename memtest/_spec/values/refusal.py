"""The one shape of a complaint about a value."""

from memtest._core.errors import SpecError
from memtest._core.words import one_line, truncate

SET_LOCALE = 'set locale in memtest.toml, such as locale = "{}"'


def refusal(text: str, what: str, fix: str) -> SpecError:
    """'"TEXT" WHAT. FIX', with the caret under the text."""
    text = text.strip()
    subject = f'"{one_line(truncate(text, 60))}"' if text else "An empty value"
    return SpecError(f"{subject} {what}.", fix, at=text)
