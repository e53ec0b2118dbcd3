"""Switching the plugin's two halves on: one that collects and runs, and one that keeps the results."""

import pytest

from memtest._plugin.catalogue import Catalogue
from memtest._plugin.collection import Collection
from memtest._plugin.options import Options
from memtest._plugin.results import Results

_COLLECTION = pytest.StashKey[Collection]()
_RESULTS = pytest.StashKey[Results]()


def activate(config: pytest.Config) -> Collection:
    if _COLLECTION not in config.stash:
        catalogue = Catalogue(Options.of(config), config.rootpath)
        collection = config.stash[_COLLECTION] = Collection(config, catalogue)
        config.pluginmanager.register(collection, "memtest-collection")
        if not hasattr(config, "workerinput") and collection.audience is None:
            config.stash[_RESULTS] = Results(config, catalogue)
            config.pluginmanager.register(config.stash[_RESULTS], "memtest-results")
    return config.stash[_COLLECTION]


def results(config: pytest.Config) -> Results:
    activate(config)
    return config.stash[_RESULTS]
