"""Writing a self-contained page: templates that escape everything, under a policy that lets nothing else load."""

import base64
import hashlib
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from memtest._core.io.atomic import replacing
from memtest._core.values import format_value
from memtest._core.words import field_label, join_words, pluralize, printable
from memtest._results import summary_issues
from memtest._results.outputs import summaries
from memtest._results.recorded_events import format_json_value
from memtest._results.usage import evidence_words


def _moment(text: str, with_time: bool = True) -> str:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return text
    return f"{format_value(moment)}, {moment:%H:%M %Z}".rstrip() if with_time else format_value(moment)


def _printable(value: object) -> object:
    """Escaping leaves control characters alone, and some of those reorder the text around them."""
    return printable(value) if type(value) is str else value


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.filters.update(
        pluralize=pluralize,
        join_words=join_words,
        field_label=field_label,
        format_value=format_json_value,
        evidence=evidence_words,
        moment=_moment,
        day=lambda text: _moment(text, with_time=False),
        thousands="{:,}".format,
    )
    jinja.globals.update(summaries=summaries, summary_issues=summary_issues)
    return jinja


def _asset(name: str) -> tuple[Markup, str]:
    """One of our own files, and the source expression that admits it and nothing else."""
    text = (files(__package__) / "templates" / name).read_text(encoding="utf-8")
    return Markup(text), f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def write_page(path: Path, template: str, *, script: str | None = None, **context: object) -> None:
    """Stream a template that extends `base.html`. The policy forbids `style` attributes and any other script."""
    style, style_source = _asset("page.css")
    code, code_source = _asset(script) if script else (None, "'none'")
    policy = (
        f"default-src 'none'; img-src data:; "
        f"style-src {style_source}; script-src {code_source}; base-uri 'none'; form-action 'none'"
    )
    with replacing(path) as stream:
        page = environment().get_template(template)
        stream.writelines(page.generate(style=style, script=code, policy=Markup(policy), **context))
