"""Each fault as an agent: `agent = "benchmarks.generated_faults.broken:NAME"`."""

from benchmarks.generated_faults.faults import candidates
from benchmarks.generated_faults.workflows import WORKFLOWS


def __getattr__(name: str) -> type:
    workflow = WORKFLOWS.get(name.partition("_")[0])
    if workflow is None or name not in candidates(workflow):
        raise AttributeError(f"There is no generated fault called {name!r}")
    return candidates(workflow)[name].build()
