"""Switching the plugin's two halves on: one that collects and runs, and one that keeps the results."""

from pathlib import Path

import pytest

from memtest._commands.run.spec_index import SpecIndex
from memtest._core.errors import SpecError
from memtest._core.io.outputs import require_free
from memtest._pytest.collection import CollectionPlugin
from memtest._pytest.options import given_path, run_options
from memtest._pytest.results import ResultsPlugin
from memtest._results.outputs import OUTPUTS
from memtest._spec.problems import problems_text

_COLLECTION = pytest.StashKey[CollectionPlugin]()
_RESULTS = pytest.StashKey[ResultsPlugin]()


def activate(config: pytest.Config) -> CollectionPlugin:
    if _COLLECTION not in config.stash:
        index = SpecIndex(run_options(config), config.rootpath)
        collection = config.stash[_COLLECTION] = CollectionPlugin(config, index)
        config.pluginmanager.register(collection, "memtest-collection")
        if hasattr(config, "workerinput"):
            from memtest._pytest.turn_taking import TurnTakingPlugin

            config.pluginmanager.register(TurnTakingPlugin(config.workerinput["testrunuid"]), "memtest-turns")
        elif collection.observer is None:
            config.stash[_RESULTS] = ResultsPlugin(config, index)
            config.pluginmanager.register(config.stash[_RESULTS], "memtest-results")
    return config.stash[_COLLECTION]


def results(config: pytest.Config) -> ResultsPlugin:
    activate(config)
    return config.stash[_RESULTS]


def note_skipped(config: pytest.Config, folder: Path) -> None:
    """A conftest.py has skipped this folder, so pytest will never see its scenarios."""
    if activate(config).observer is None:
        results(config).skipped.add(folder)
    else:
        activate(config).refuse_skipped(folder)


def require_free_outputs(config: pytest.Config) -> None:
    outputs = dict(run_options(config).outputs)
    if junit := getattr(config.option, "xmlpath", None):
        outputs["junitxml"] = given_path(config, junit)
    try:
        require_free({OUTPUTS[name].noun: path for name, path in outputs.items()})
    except SpecError as error:
        raise pytest.UsageError(problems_text(error.problems)) from None
