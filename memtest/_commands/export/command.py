"""`memtest export`."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from memtest._commands.export.scoring import FORMAT, VERSION
from memtest._commands.export.tasks import task_content
from memtest._commands.own_output import require_own
from memtest._commands.run.spec_index import ScenarioEntry
from memtest._commands.situations.library import ScenarioLibrary
from memtest._commands.situations.reading import Situation
from memtest._commands.situations.variations import variations
from memtest._commands.stand_ins import NoStandIn
from memtest._commands.suite import Suite
from memtest._core.errors import SpecError
from memtest._core.io.atomic import replacing
from memtest._core.scenario import Labels
from memtest._core.words import fold, one_line, pluralize
from memtest._results.result import Result
from memtest._spec.problems import near_path

APPROVED = "approved-for-training"


def export_tasks(suite: Suite, path: Path, output: Path) -> Iterator[Result]:
    require_own(output, f'{{"format": "{FORMAT}"', "export")
    library = ScenarioLibrary(suite, path, "export", plays=lambda labels: labels.held_out or _is_approved(labels))
    exporter = _Exporter(library)
    for entry in library.entries:
        exporter.add(entry)
    left_out = [f"Left out: {pluralize(count, noun)} {why}." for (noun, why), count in exporter.left_out.items()]
    if not exporter.tasks:
        fix = f"Tag a scenario @{APPROVED} once its data may be used so. It must check a field of the answer."
        raise SpecError(" ".join(["There is nothing to export.", *left_out]), fix, path=path)
    with replacing(output) as file:
        file.writelines(json.dumps(task) + "\n" for task in exporter.tasks.values())
    varied = sum(bool(task["variation"]) for task in exporter.tasks.values())
    wrote = f"Wrote {pluralize(len(exporter.tasks), 'task')} to {near_path(output)}, {varied:,} of them variations."
    yield Result("export", 0, "\n".join(map(one_line, [*left_out, wrote])))


def _is_approved(labels: Labels) -> bool:
    return APPROVED in map(fold, labels.tags)


class _Exporter:
    def __init__(self, library: ScenarioLibrary) -> None:
        self._library = library
        self.tasks: dict[str, dict[str, object]] = {}
        """By a hash of what each holds, so that none is written twice."""
        self.left_out = Counter[tuple[str, str]]()

    def add(self, entry: ScenarioEntry) -> None:
        labels, library = entry.compiled.scenario.labels, self._library
        if labels.held_out or not _is_approved(labels):
            self.left_out["scenario", "held out" if labels.held_out else f"not tagged @{APPROVED}"] += 1
            return
        checked = [(situation, is_near) for situation, is_near in library.situations(entry) if situation.checks]
        if not checked:
            self.left_out["scenario", "with no check of a field of the answer"] += 1
        for situation, is_near in checked:
            if not self._add_task(entry, situation, is_near, is_variation=False):
                continue
            last = situation.history[-1][0] if situation.history else situation.now
            for varied in variations(situation, library.workflow):
                if varied.now >= last:
                    self._add_task(entry, varied, library.held_out.is_near(varied), is_variation=True)

    def _add_task(self, entry: ScenarioEntry, situation: Situation, is_near: bool, is_variation: bool) -> bool:
        library = self._library
        if is_near or not situation.is_whole:
            why = "too like a held-out scenario" if is_near else "after a step that a task cannot hold"
            self.left_out["task", why] += 1
            return False
        try:
            content = task_content(situation, library.workflow, library.stand_ins)
        except NoStandIn:
            self.left_out["task", "with a redacted value that has no stand-in"] += 1
            return False
        key = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
        if key not in self.tasks or not is_variation:
            labels = {"id": key, "scenario": library.stand_ins.text(entry.id), "variation": is_variation}
            self.tasks[key] = {"format": FORMAT, "version": VERSION, **labels, **content}
        return True
