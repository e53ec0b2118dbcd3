"""`memtest steps`."""

from pathlib import Path

from memtest._cli.parameters import PathOrHere, workflows_at


def steps(path: PathOrHere = Path()) -> None:
    """Print every sentence that a scenario can use, with examples in the workflow's own words."""
    from contextlib import suppress

    from memtest._core.errors import SpecError
    from memtest._core.words import printable
    from memtest._pytest.driver import read_specs
    from memtest._spec.problems import near_path
    from memtest._workflows.guide import guide

    workflows = workflows_at(path)
    own: dict[Path, list[tuple[str | None, str]]] = {}
    # The phrasebook is wanted most when there is no sound spec yet.
    with suppress(SpecError):
        own = read_specs([path])[1].own_sentences
    for workflow in workflows:
        sentences = [pair for file, pairs in own.items() if file.is_relative_to(workflow.folder) for pair in pairs]
        print(printable("\n".join(guide(workflow, near_path(workflow.folder), list(dict.fromkeys(sentences))))))
