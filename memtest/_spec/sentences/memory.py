"""Checks on what is stored."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from memtest._core.errors import CheckFailed, CouldNotTest
from memtest._core.events import Baseline, Evidence, Held, Inspected, Trace
from memtest._core.spellings import spellings
from memtest._core.values import Fields, format_fields, format_value, same, to_json
from memtest._core.words import field_label, fold, join_words, pluralize
from memtest._core.workflow import Workflow
from memtest._spec.sentences.answers import Judges, expectation, holds
from memtest._spec.tmp_claims import MemoryMentions, MemoryUnchanged, Remembers, RemembersExactly


def held_precedents(look: Inspected) -> tuple[Sequence[Held], Evidence]:
    """The agent's own list comes first: only it knows its schema, and which rows are marked as withdrawn."""
    if look.held is not None:
        return look.held, "self-reported"
    return [Held(row.name, {**row.scope, **row.fields}) for row in look.rows or ()], "observed"


def mismatches(wanted: Fields, fields: Mapping[str, Any]) -> str:
    """The fields that are not as wanted, in words."""
    wrong = [name for name, value in wanted.items() if not same(fields.get(name), value)]
    return ", ".join(
        f"{field_label(name)} {format_value(fields[name])}" if name in fields else f"no {field_label(name)}"
        for name in wrong
    )


def remembers(check: Remembers, trace: Trace, workflow: Workflow) -> Evidence:
    look = latest_look(trace)
    held, evidence = held_precedents(look)
    copies = [one for one in held if same(one.name, check.name)]
    if check.negated:
        if copies:
            raise CheckFailed(f'no "{check.name}" in memory', "it is still there")
        return evidence
    expected = f'"{check.name}"' + (f" with {format_fields(check.fields)}" if check.fields else " in memory")
    if not copies:
        raise CheckFailed(expected, f"it is not among {pluralize(len(held), 'precedent')}")
    for copy in copies:
        unseen = [name for name in check.fields if name not in copy.fields and (look.held is None or name == "by")]
        if wrong := mismatches({name: check.fields[name] for name in check.fields if name not in unseen}, copy.fields):
            raise CheckFailed(expected, wrong)
        if unseen:
            raise CouldNotTest(
                f'memtest cannot see the {join_words(map(field_label, unseen), "or")} of "{check.name}". '
                "The agent's memories() method must list it."
            )
    return evidence


def remembers_exactly(check: RemembersExactly, trace: Trace, workflow: Workflow) -> Evidence:
    held, evidence = held_precedents(latest_look(trace))
    if len(held) != check.count:
        names = ", ".join(f'"{one.name}"' for one in held[:8]) + (", ..." if len(held) > 8 else "")
        raise CheckFailed(pluralize(check.count, "precedent"), f"{len(held):,}" + (f": {names}" if held else ""))
    return evidence


def unchanged(check: MemoryUnchanged, trace: Trace, workflow: Workflow) -> Evidence:
    after, baseline = latest_look(trace), trace.latest(Baseline)
    if baseline is None or baseline.memory is None:
        raise CouldNotTest(f"memtest did not see the memory before the step. {baseline.obstacle if baseline else ''}")
    before, now = contents(baseline.memory), contents(after)
    gone, new = {name for name, _ in before - now}, {name for name, _ in now - before}
    if gone or new:
        groups = (("added", new - gone), ("changed", new & gone), ("lost", gone - new))
        changes = [f'{verb} "{name}"' for verb, names in groups for name in sorted(names)]
        raise CheckFailed("no change to memory", ", ".join(changes[:8]) + (", ..." if len(changes) > 8 else ""))
    return "self-reported" if after.rows is None else "observed"


def mentions(check: MemoryMentions, trace: Trace, workflow: Workflow) -> Evidence:
    look = latest_look(trace)
    parts = [(row.name, [row.name, row.text, row.scope, row.fields]) for row in look.rows or ()]
    parts += [(one.name, [one.name, one.fields]) for one in look.held or ()]
    texts = [(name, " | ".join(spellings(values, keys=False))) for name, values in parts]
    if not holds(" | ".join(text for _, text in texts), check.relation, check.texts):
        where = (name for name, text in texts if any(fold(wanted) in fold(text) for wanted in check.texts))
        got = f'it is in "{next(where, "")}"' if check.negated else "no such text"
        raise CheckFailed(f"{expectation(check.relation, check.texts)} in memory", got)
    return "self-reported" if look.rows is None else "observed"


def latest_look(trace: Trace) -> Inspected:
    look = trace.latest(Inspected)
    if look is None or (look.rows is None and look.held is None):
        raise CouldNotTest("This step needs the agent's memories() method, and the agent has none.")
    return look


def contents(look: Inspected) -> Counter[tuple[str, str]]:
    parts = [(row.name, [row.text, row.scope, row.fields]) for row in look.rows or ()]
    parts += [(one.name, [one.fields]) for one in look.held or ()]
    return Counter((name, json.dumps(to_json(values), sort_keys=True)) for name, values in parts)


JUDGES: Judges = {
    Remembers: remembers,
    RemembersExactly: remembers_exactly,
    MemoryUnchanged: unchanged,
    MemoryMentions: mentions,
}
