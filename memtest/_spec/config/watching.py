"""The checks of `watch` and `watch_files`."""

from collections.abc import Iterator

from memtest._agents.watcher_names import BUILT_IN, watcher_names
from memtest._core.words import suggestion
from memtest._core.workflow import BaseWorkflow
from memtest._spec.config.document import Mistake


def watching_mistakes(workflow: BaseWorkflow) -> Iterator[Mistake]:
    for index, name in enumerate(workflow.watch):
        if name not in BUILT_IN and name not in watcher_names():
            yield Mistake(("watch", index), f'There is no watcher "{name}".', suggestion(name, watcher_names()), name)
    for index, pattern in enumerate(workflow.watch_files):
        if not pattern.removeprefix("!").strip() or "\0" in pattern:
            yield Mistake(("watch_files", index), "This names no files.", 'Write a pattern, such as "data/**".')
