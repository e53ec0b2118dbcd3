"""From what was tried, or what a search found, to scenarios at the end of a feature file."""

import re
from collections.abc import Sequence
from pathlib import Path

from memtest._commands.authoring.forms import WrongInput
from memtest._commands.authoring.layout import language_of, line_kinds
from memtest._core.errors import SpecError
from memtest._core.scenario import SEVERITIES
from memtest._core.steps import ParsedStep
from memtest._precedents.sentences.teaching import Teach
from memtest._spec.sentences.answers import Compare
from memtest._spec.text import tidy
from memtest._workflows.advice import denies
from memtest._workflows.config import Workflow


def scenario_title(typed: str) -> str:
    if not (title := " ".join(tidy(typed).split())):
        raise WrongInput("title", "Say in a few words what this shows.")
    return title


def scenario_tags(severity: str, owner: str) -> list[str]:
    if severity not in SEVERITIES:
        raise WrongInput("severity", "Choose how much it matters.")
    if re.search("[@#]", owner):
        raise WrongInput("owner", "An owner's name cannot hold @ or #.", "Give a person's or a team's name.")
    name = "-".join(tidy(owner).split())
    return [severity, f"owner:{name}"] if name else [severity]


def stage_tags(steps: Sequence[ParsedStep], workflow: Workflow) -> list[str]:
    """Cold, warm or hostile, where the steps show which."""
    ruled = workflow.scope.answer_fields if workflow.scope else ()
    checks = [step for step in steps if isinstance(step, Compare) and step.field in ruled]
    if not checks:
        return []
    if not any(isinstance(step, Teach) for step in steps):
        return ["cold"]
    return ["hostile" if denies(checks[-1], workflow) else "warm"]


def takes_more(text: str) -> bool:
    """Whether a scenario means at the end of this file just what it means alone."""
    lines = text.split("\n")
    kinds = line_kinds(lines)
    if "feature" not in kinds or "background" in kinds or "rule" in kinds:
        return False
    return language_of(lines) == "en" and "tags" not in kinds[: kinds.index("feature")]


def relabelled(scenario: str, title: str, tags: Sequence[str]) -> list[str]:
    """A scenario that a command suggested, with this title, and these tags in place of its own severity."""
    lines = scenario.split("\n")
    kinds = line_kinds(lines)
    if "scenario" not in kinds:
        raise SpecError("This is not a scenario.")
    heading = kinds.index("scenario")
    above = [line for line, kind in zip(lines[:heading], kinds, strict=False) if kind == "tags"]
    kept = [tag for tag in " ".join(above).split() if tag[1:] not in SEVERITIES]
    tag_line = " ".join([*kept, *(f"@{tag}" for tag in tags)])
    return [f"  {tag_line}", f"{lines[heading].partition(':')[0]}: {title}", *lines[heading + 1 :]]


def feature_heading(path: Path) -> str:
    name = " ".join(re.split(r"[-_\s]+", path.stem)).strip()
    return f"Feature: {name[:1].upper()}{name[1:]}"


def with_scenarios(text: str | None, lines: Sequence[str], path: Path) -> str:
    """`text` is None for a file that is not there yet."""
    if text is None:
        text = f"{feature_heading(path)}\n"
    elif not takes_more(text):
        cause = f"{path.name} has a Background, a Rule, tags or a language, which would change this scenario."
        raise SpecError(cause, "Choose another file, or name a new one.")
    gap = "" if text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    return text + gap + "\n".join(lines) + "\n"
