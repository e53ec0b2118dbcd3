"""Command lines that can be pasted into sh, cmd and PowerShell alike.

All three read double quotes in the same way, but for a few characters. In a scenario's address those are spelt as
Python's escapes, which is also how a console prints a character that it lacks. `memtest run` reads them back.
"""

import re
import shlex
import sys
from pathlib import Path

_SPECIAL = re.compile(r"""["$`\\!%“”„]""")
_ESCAPE = re.compile(r"\\x[0-9a-f]{2}|\\u[0-9a-f]{4}|\\U00(?:0[0-9a-f]|10)[0-9a-f]{4}")


def quote_target(target: str) -> str:
    """A scenario's FILE::TITLE."""
    return '"' + _SPECIAL.sub(lambda found: f"\\u{ord(found[0]):04x}", target) + '"'


def quote_word(word: str) -> str:
    quoted = shlex.quote(word)
    return quoted if quoted == word or _SPECIAL.search(word) else f'"{word}"'


def unescape_target(target: str) -> str:
    file, _, title = target.partition("::")
    # A path on Windows may look like an escape.
    file = file if Path(file).exists() else _unescape(file)
    encoding = sys.getfilesystemencoding()
    return f"{file}::{_unescape(title).encode(encoding, 'backslashreplace').decode(encoding)}"


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[0][2:], 16)), text)
