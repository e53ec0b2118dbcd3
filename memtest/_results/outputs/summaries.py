"""What the page needs to show summaries beside their sources, and a pipeline's attachments."""

import base64
import binascii
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from memtest._core.io.atomic import replacing
from memtest._pipelines.events import image_type
from memtest._pipelines.statements import Statement
from memtest._results.result import Result
from memtest._results.summary_issues import JudgedSummary, issues_csv, judged_summaries

_LARGEST_DOWNLOAD = 3_000_000


def write(results: Sequence[Result], path: Path) -> None:
    with replacing(path) as stream:
        stream.write(issues_csv(judged_summaries(results[0].record) if results[0].record else []))


def csv_address(judged: Sequence[JudgedSummary]) -> str:
    """Empty if the table is too large to carry in the page."""
    content = issues_csv(judged).encode(errors="backslashreplace")
    return f"data:text/csv;base64,{base64.b64encode(content).decode()}" if len(content) <= _LARGEST_DOWNLOAD else ""


def image_address(attachment: Mapping[str, Any]) -> str:
    """Empty unless its bytes are a raster image's. A record may come from anywhere, so its word is not taken."""
    try:
        content = base64.b64decode(attachment.get("base64", ""), validate=True)
    except (binascii.Error, ValueError, TypeError):
        return ""
    return f"data:{kind};base64,{base64.b64encode(content).decode()}" if (kind := image_type(content)) else ""


def marks(statement: Statement) -> Iterator[tuple[str, bool]]:
    """The part of a statement that is at fault, cut so that each missing term stands alone."""
    terms = "|".join(map(re.escape, sorted(filter(None, statement.terms), key=len, reverse=True))) or "(?!)"
    for position, text in enumerate(re.split(f"({terms})", statement.wording.removeprefix(statement.sound))):
        yield text, position % 2 == 1
