"""Text files as Notepad, Word and Excel save them, and text as people type it."""

import codecs
import re
import unicodedata
from pathlib import Path

from memtest._core.errors import SpecError
from memtest._core.words import nearest

_SAVE_AS_UTF8 = 'Save it again with the encoding "UTF-8".'
_SAVE_AS_TEXT = 'Open it in the program that made it, and save it as plain text with the encoding "UTF-8".'

# The UTF-32 marks come first, because one of them starts with a UTF-16 mark.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_DOCUMENTS = {
    b"PK\x03\x04": "a Word, Excel or zip file",
    b"\xd0\xcf\x11\xe0": "a Word or Excel file",
    b"%PDF-": "a PDF file",
    b"{\\rtf": "a Rich Text file",
    b"\x1f\x8b": "a compressed file",
}
# Not bell, backspace and escape: a hostile case may hold a terminal's sequences on purpose.
_CONTROL = re.compile("[\x00-\x06\x0e-\x1a\x1c-\x1f]")
# Windows-1252 makes a valid UTF-8 sequence by chance (ß“), but not one of these.
_SURELY_UTF8 = re.compile(
    rb"[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\xbf]{2}|\xf0[\x80-\xbf]{3}"
    rb"|(?:[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}){2}"
)
# Any bytes decode as Windows-1252. This is what Cyrillic, Asian, Polish, DOS and Mac text then looks like.
_OTHER_CODE_PAGE = re.compile("[À-ÿ]{4}|(?:[ƒ‚ˆ‰ŠŒŽ].){3}|[a-z][‚ƒˆ‰ŠŒŽ˜ŸÀ-ÖØ-Þ]|[a-z][³¹¤¢¡„†‡][a-z]|œ[0-9]|\ufffd")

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
    """The file's text, with each line ending in a line feed. Raises SpecError rather than guess."""
    return decode_text(read_bytes(path, max_bytes), path)


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """The whole file, or a SpecError that says why it cannot be had."""
    try:
        if path.exists() and not path.is_file():
            raise SpecError(f'"{path.name}" is a folder or a device, not a file.', "Name a file.", path=path, line=1)
        with path.open("rb") as file:
            too_large = path.stat().st_size > max_bytes
            data = b"" if too_large else file.read()
    except (FileNotFoundError, NotADirectoryError):
        raise SpecError(f'There is no file "{path.name}" in {path.parent}.', _other_file(path), path=path) from None
    except (OSError, ValueError) as error:
        cause = f"The file cannot be read: {getattr(error, 'strerror', None) or error}."
        fix = "Close it in any program that has it open, and check that you may read it."
        raise SpecError(cause, fix, path=path, line=1) from None
    if too_large:
        cause = f"The file is larger than {max_bytes / 1e6:g} MB, the limit of what memtest reads."
        raise SpecError(cause, "Split it into smaller files.", path=path, line=1)
    return data


def decode_text(data: bytes, path: Path) -> str:
    """What `read_text` makes of a file's bytes."""
    for start, what in _DOCUMENTS.items():
        if data.startswith(start):
            raise SpecError(f"This is {what}, not plain text.", _SAVE_AS_TEXT, path=path, line=1)
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", _unmarked_encoding(data)))
    data = data[len(mark) :]
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = _line_after(data[: error.start].decode(encoding))
        if mark or encoding != "utf-8" or _SURELY_UTF8.search(data):
            cause = f"The file mixes encodings or is damaged: this line is not {encoding.upper()}, as the rest is."
            fix = f"Retype the line's accents, quotes and currency signs. {_SAVE_AS_UTF8}"
            raise SpecError(cause, fix, path=path, line=line) from None
        text = _windows_text(data, path)
    # DOS programs end a file with Ctrl-Z.
    text = _line_feeds(text).removesuffix("\x1a")
    if found := _CONTROL.search(text):
        cause = f"This line holds the control character U+{ord(found[0]):04X}: the file is damaged or not plain text."
        raise SpecError(cause, _SAVE_AS_TEXT, path=path, line=_line_after(text[: found.start()]))
    return text


def tidy(text: str) -> str:
    """The text in NFC, with straight quotes, plain spaces and nothing invisible. Its lines stay as they are."""
    if text.isascii():
        return text.replace("\v", " ").replace("\f", " ")
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text.translate(_PLAIN)))
    return unicodedata.normalize("NFC", _JOINERS.sub(_joiner, text))


def _joiner(found: re.Match[str]) -> str:
    before, after = found.string[found.start() - 1 : found.start()], found.string[found.end() : found.end() + 1]
    return "" if before.isascii() or after.isascii() else found[0]


def _unmarked_encoding(data: bytes) -> str:
    """UTF-16 and UTF-32 show in where the zero bytes fall, since line ends and keywords are ASCII."""
    head = data[:4096]
    zeros = [head[offset::4].count(0) for offset in range(4)]
    quads = len(head) // 4
    if sum(zeros) <= len(head) // 50:
        return "utf-8"
    if zeros[3] == quads and zeros[2] > quads / 2 > zeros[0]:
        return "utf-32-le"
    if zeros[0] == quads and zeros[1] > quads / 2 > zeros[3]:
        return "utf-32-be"
    even, odd = zeros[0] + zeros[2], zeros[1] + zeros[3]
    return "utf-16-le" if odd > 4 * even else "utf-16-be" if even > 4 * odd else "utf-8"


def _windows_text(data: bytes, path: Path) -> str:
    text = data.decode("cp1252", "replace")
    if not _CONTROL.search(text.removesuffix("\x1a")) and (found := _OTHER_CODE_PAGE.search(text)):
        cause = "The file is neither Unicode nor Western European Windows text, so this line would be misread."
        raise SpecError(cause, _SAVE_AS_UTF8, path=path, line=_line_after(text[: found.start()]))
    return text


def _line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _line_after(text: str) -> int:
    return _line_feeds(text).count("\n") + 1


def _other_file(path: Path) -> str:
    try:
        close = nearest(path.name, sorted(other.name for other in path.parent.iterdir()), 0.75)
    except OSError:
        close = None
    return f'Did you mean "{close}"?' if close else "Check its name and its folder."
