"""Text files as Notepad, Word and Excel save them, and text as people type it."""

import math
import re
import unicodedata
from pathlib import Path

from charset_normalizer import from_bytes

from memtest._core.errors import SpecError

FILE_NOTES: dict[Path, list[str]] = {}
"""Warnings about the files that this process has read, for a command to print. Reading a file again replaces them."""

_SAVE_AS_TEXT = 'Open it in the program that made it, and save it as plain text with the encoding "UTF-8".'
_READ_AS_WINDOWS_1252 = (
    "This file is not UTF-8, so it was read as Windows-1252 (Western European). "
    'Other alphabets, such as Czech or Russian, are then misread. Save it with the encoding "UTF-8".'
)
_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_DOCUMENT_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-", b"{\\rtf", b"\x1f\x8b")
# Not bell, backspace and escape: a hostile case may hold a terminal's sequences on purpose.
_CONTROL = re.compile("[\x00-\x06\x0e-\x1a\x1c-\x1f]")

_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚‛", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("\v\f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000", " ")
    | dict.fromkeys(map(chr, range(0x2000, 0x200B)), " ")
)
_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb\U000e0001]"
)
# Joiners are part of the spelling in Persian, Indic scripts and emoji, so only those beside ASCII are dropped.
_JOINERS = re.compile("[\u200c\u200d]+")


def read_text(path: Path, max_bytes: int) -> str:
    """The file's text, with each line ending in a line feed. Raises SpecError if it is not text."""
    return decode_text(read_bytes(path, max_bytes), path)


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """The whole file, or a SpecError that says why it cannot be read."""
    FILE_NOTES.pop(path, None)
    try:
        if not path.exists():
            raise SpecError(f'There is no file "{path.name}" in {path.parent}.', "Check its name.", path=path)
        if not path.is_file():
            raise SpecError(f'"{path.name}" is a folder or a device, not a file.', "Name a file.", path=path, line=1)
        if path.stat().st_size > max_bytes:
            cause = f"The file is larger than {max_bytes / 1e6:g} MB, the limit of what memtest reads."
            raise SpecError(cause, "Split it into smaller files.", path=path, line=1)
        return path.read_bytes()
    except OSError as error:
        fix = "Close it in any program that has it open, and check that you may read it."
        raise SpecError(f"The file cannot be read: {error.strerror or error}.", fix, path=path, line=1) from None


def decode_text(data: bytes, path: Path) -> str:
    """What `read_text` makes of a file's bytes."""
    if data.startswith(_DOCUMENT_SIGNATURES):
        cause = "This is a Word, Excel, PDF, Rich Text or compressed file, not plain text."
        raise SpecError(cause, _SAVE_AS_TEXT, path=path, line=1)
    # The library ranks encodings by how much the result looks like prose, which tables of amounts do not. So nothing
    # is dropped for its looks, UTF-16 needs a zero byte (each line end has one), and Windows-1252 comes last.
    encodings = _UNICODE if b"\0" in data else ["utf_8", "cp1252"]
    matches = from_bytes(data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False)
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None:
        raise SpecError("The file is damaged, or is not Unicode or Windows-1252.", _SAVE_AS_TEXT, path=path, line=1)
    if match.encoding == "cp1252":
        add_note(path, _READ_AS_WINDOWS_1252)
    # DOS programs end a file with Ctrl-Z.
    text = str(match).replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
    if found := _CONTROL.search(text):
        cause = f"This line holds the control character U+{ord(found[0]):04X}: the file is damaged or not plain text."
        raise SpecError(cause, _SAVE_AS_TEXT, path=path, line=text.count("\n", 0, found.start()) + 1)
    return text


def add_note(path: Path, note: str) -> None:
    FILE_NOTES.setdefault(path, []).append(note)


def tidy(text: str) -> str:
    """The text in NFC, with straight quotes, plain spaces and nothing invisible. Its lines stay as they are."""
    if text.isascii():
        return text.replace("\v", " ").replace("\f", " ")
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text.translate(_PLAIN)))
    return unicodedata.normalize("NFC", _JOINERS.sub(_joiner, text))


def _joiner(found: re.Match[str]) -> str:
    before, after = found.string[found.start() - 1 : found.start()], found.string[found.end() : found.end() + 1]
    return "" if before.isascii() or after.isascii() else found[0]
