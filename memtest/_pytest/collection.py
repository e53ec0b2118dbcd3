"""Collecting feature files with no glue, checking them all, and getting the agents ready."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from warnings import WarningMessage

import pytest

from memtest._commands.run.runtimes import Runtimes
from memtest._commands.run.spec_index import ScenarioEntry, SpecIndex
from memtest._core import clock, limits
from memtest._core.errors import Problem, SpecError
from memtest._core.scenario import KINDS, SEVERITIES, STAGES
from memtest._core.workflow import CONFIG_NAME
from memtest._pytest.bdd_compat import bound_feature
from memtest._pytest.compat import MarkerLine, ModuleWithoutCode
from memtest._pytest.item import TrialItem
from memtest._pytest.item_trial import ItemTrial, trial_of
from memtest._pytest.options import named_paths
from memtest._pytest.python_tests import PythonTestsPlugin
from memtest._pytest.user_steps import DefinedSteps
from memtest._spec.problems import problems_text
from memtest._workflows.config import Workflow
from memtest._workflows.files import (
    MISSAVED_CONFIGS,
    configs_at,
    feature_files,
    is_feature,
    may_hold_specs,
    no_workflow,
)
from memtest._workflows.variants import TrialResult, Variant

OBSERVER = "memtest-observer"

_PLAIN = Variant()
_MISSAVED = (".feature.txt", ".feature.doc", ".feature.docx", ".feature.rtf", ".feature.odt", ".features")


@dataclass(eq=False)
class SuiteObserver:
    """A command that runs a suite for its own ends, registered as a plugin. No verdict is then kept or printed."""

    variants: Callable[[Workflow], Sequence[Variant]] = lambda _: ()
    on_result: Callable[[TrialResult], None] = lambda _: None
    __name__ = OBSERVER
    index: SpecIndex | None = None


class FeatureFile(ModuleWithoutCode):
    collection: "CollectionPlugin"

    def collect(self) -> Iterable[pytest.Item]:
        return list(self.collection.items(self))


class CollectionPlugin:
    def __init__(self, config: pytest.Config, index: SpecIndex) -> None:
        self._config, self._index = config, index
        self.observer: SuiteObserver | None = config.pluginmanager.get_plugin(OBSERVER)
        self._runtimes = Runtimes(index)
        self._python_tests = PythonTestsPlugin(config, self._runtimes)
        self._problems: dict[Path, Sequence[Problem]] = {}
        self._variants: dict[Path, Sequence[Variant]] = {}
        self._marks: dict[str, pytest.MarkDecorator] = {}
        self._trials = 0
        self._latest: pytest.Item | None = None
        for tag in (*STAGES, *KINDS, *SEVERITIES, "held-out"):
            config.addinivalue_line("markers", f"{tag}: a memtest tag")
        if self.observer:
            self.observer.index = index
        else:
            config.pluginmanager.register(self._python_tests, "memtest-python-tests")

    def collector(self, path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if not (is_feature(path) or path.name.lower() in MISSAVED_CONFIGS or path.name.lower().endswith(_MISSAVED)):
            return None
        if path.name.lower() not in MISSAVED_CONFIGS and not self._index.claims(path):
            return None
        node: FeatureFile = FeatureFile.from_parent(parent, path=path, nodeid=self._index.relative(path))
        node.collection = self
        return node

    def refuse_skipped(self, folder: Path) -> None:
        cause = "A conftest.py skips this folder, so its specs cannot be read."
        self._problems[folder] = [Problem(cause, "Install what it needs, or name another PATH.", folder)]

    def items(self, node: FeatureFile) -> Iterator[TrialItem]:
        if not is_feature(node.path):
            self._problems[node.path] = self._not_a_feature(node.path)
            return
        own = DefinedSteps(node)
        parsed_file = self._index.parsed_file(node.path, own)
        self._problems[node.path] = parsed_file.problems
        self._trials += sum(entry.trials for entry in parsed_file.entries)
        if self._trials > limits.TRIALS_PER_RUN:
            cause = f"With this file the run is past the limit of {limits.TRIALS_PER_RUN:,} trials."
            self._problems[node.path] = [
                Problem(cause, "Lower the number of trials, or run fewer files.", node.path, 1)
            ]
        if self.observer:
            self._index.own_sentences[node.path] = [
                (definition.type, definition.parser.name) for definition in own.contexts
            ]
        if self._problems[node.path]:
            return
        first = None
        for entry in parsed_file.entries:
            for name, number, variant in self._runs(entry):
                item = TrialItem.create(node, name, like=first)
                item.memtest_trial = ItemTrial(item, entry, number, variant, self._runtimes)
                for tag in entry.compiled.scenario.labels.tags:
                    if not tag.startswith("_"):
                        item.add_marker(self._mark(tag))
                first = first or item
                yield item

    def _runs(self, entry: ScenarioEntry) -> Iterator[tuple[str, int, Variant]]:
        if self.observer is None:
            yield from ((entry.trial_name(number), number, _PLAIN) for number in range(1, entry.trials + 1))
            return
        workflow = entry.phrasebook.workflow
        if workflow.folder not in self._variants:
            self._variants[workflow.folder] = self.observer.variants(workflow)
        suited = (variant for variant in self._variants[workflow.folder] if variant.suits(entry.compiled))
        yield from ((entry.item_name(variant.name), 1, variant) for variant in suited)

    def _not_a_feature(self, path: Path) -> Sequence[Problem]:
        if path.name != CONFIG_NAME and path.name.lower() in MISSAVED_CONFIGS:
            cause = f"This workflow would be passed over, because the file is not named exactly {CONFIG_NAME}."
            return () if (path.parent / CONFIG_NAME).is_file() else [Problem(cause, "Rename it.", path, 1)]
        if path.name != CONFIG_NAME:
            cause = "This file would never be run, because its name does not end in .feature."
            return [Problem(cause, "Save it as plain text under a name that does, or move it away.", path, 1)]
        try:
            workflow = self._index.phrasebook(path).workflow
            # To the commands that build on a suite, [facts] alone is enough. A run needs something to run.
            if workflow.facts and self.observer is not None:
                return ()
            if not (feature_files(workflow) or self._index.python_files(workflow)):
                return [Problem("This workflow has no feature file.", "Add one to its folder.", path, 1)]
        except SpecError as error:
            return error.problems
        return ()

    def _mark(self, tag: str) -> pytest.MarkDecorator:
        if tag not in self._marks:
            line = MarkerLine(tag) if ":" in tag else f"{tag}: a memtest tag"
            self._config.addinivalue_line("markers", line)
            if "(" in tag or tag.startswith("paramet"):
                return self._mark("tagged")
            self._marks[tag] = getattr(pytest.mark, tag)
        return self._marks[tag]

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """`memtest run` imports no other test module, and no conftest.py of a folder that has no workflow."""
        if not self._index.options.only:
            return None
        if collection_path.is_dir():
            return None if may_hold_specs(collection_path) else True
        return True if collection_path.suffix == ".py" and not self._has_python_tests(collection_path) else None

    def _has_python_tests(self, path: Path) -> bool:
        if self.observer or not self._index.claims(path):
            return False
        try:
            return path in self._index.python_files(self._index.phrasebook(path).workflow)
        except SpecError:
            return False

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        problems = [problem for found in self._problems.values() for problem in found]
        problems += [problem for problem in self._python_tests.problems if problem not in problems]
        problems += _bound_twice(items, self._index)
        if self._index.options.only and len(paths := named_paths(self._config)) > 1:
            problems += [no_workflow(path) for path in paths if not configs_at(path)]
        if problems:
            # A mistake must be reported even where -m names a tag of the file that has it.
            items.clear()
            self._config.option.markexpr = ""
        yield
        if self._index.options.shard and not problems and not any(map(trial_of, items)):
            # One shard may be empty, but not all of them.
            problems.append(Problem("No scenario was selected.", "Widen -k, -m or the path."))
        self._keep(items)
        if self.observer:
            order = {id(variant): at for variants in self._variants.values() for at, variant in enumerate(variants)}
            items.sort(key=lambda item: order[id(own.variant)] if (own := trial_of(item)) else 0)
        if not self._config.option.collectonly:
            problems += self._runtimes.prepare(own.entry for item in items if (own := trial_of(item)))
        if not problems:
            return
        items.clear()
        if self.observer:
            self._index.problems += problems
        else:
            report = pytest.CollectReport("memtest", "failed", problems_text(problems), [], memtest_problems=True)
            self._config.hook.pytest_collectreport(report=report)

    def _keep(self, items: list[pytest.Item]) -> None:
        """Only this shard's scenarios and, for `memtest run`, nothing else."""

        def wanted(item: pytest.Item) -> bool:
            return own.entry.in_shard if (own := trial_of(item)) else not self._index.options.only

        if dropped := [item for item in items if not wanted(item)]:
            items[:] = filter(wanted, items)
            self._config.hook.pytest_deselected(items=dropped)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if (own := trial_of(item)) and own.observe(report, call.excinfo.value if call.excinfo else None):
            own.annotate(report, self.observer.on_result if self.observer else None)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_warning_recorded(self, warning_message: WarningMessage, nodeid: str) -> None:
        if (own := trial_of(self._latest)) and own.item.nodeid == nodeid:
            own.hide_warning(warning_message)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        self._latest = item
        if not isinstance(nextitem, TrialItem):
            clock.thaw()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        clock.thaw()
        self._runtimes.close()


def _bound_twice(items: Sequence[pytest.Item], index: SpecIndex) -> Iterator[Problem]:
    """Feature files of a workflow that `scenarios(...)` has also bound, which would run them without the check."""
    bound = {feature: item.path for item in items if (feature := bound_feature(item))}
    for feature, module in bound.items():
        if index.claims(feature):
            cause = f"{module.name} binds this file with scenario(...) or scenarios(...), so it would run twice."
            fix = f"Remove that call: memtest collects the file by itself. Or list it under `exclude` in {CONFIG_NAME}."
            yield Problem(cause, fix, feature, 1)
