"""Scoring an answer to a training task, with nothing but the task."""

from collections.abc import Mapping
from typing import Any

from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.fields import FieldType, as_declared
from memtest._core.members import present_members
from memtest._spec.sentences.answers import Compare, compare_in

FORMAT, VERSION = "memtest-task", 1


def score_task(task: Mapping[str, Any], answer: object) -> bool:
    """Whether an answer is right for one line of `memtest export`, as `json.loads` gives it.

    The answer is what an agent's ask() would return. One that lacks a checked field, or gives an undeclared value, is
    wrong. Raises ValueError for anything that is not a task.
    """
    if not isinstance(task, Mapping) or task.get("format") != FORMAT or not task.get("right"):
        raise ValueError("This is not a task of `memtest export`. Pass one of its lines through json.loads().")
    if task.get("version") != VERSION:
        raise ValueError(f"This task is in format {task.get('version')}, and this memtest reads format {VERSION}.")
    given = present_members(answer) or {}
    for demand in task["right"]:
        name, kind = demand["field"], demand["type"]
        kind = tuple(kind) if isinstance(kind, list) else kind
        wanted: FieldType = "text" if "mention" in demand["relation"] else kind
        check = Compare(name, demand["relation"], tuple(as_declared(value, wanted) for value in demand["values"]))
        try:
            compare_in(check, {name: as_declared(given[name], kind)}, "answer")
        except (KeyError, ValueError, CheckFailed, CouldNotTest):
            return False
    return True
