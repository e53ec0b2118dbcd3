"""Adding finished scenarios to a feature file, if the spec check passes them there."""

from collections.abc import Sequence
from typing import Any

from memtest._commands.authoring.feature_folder import FeatureFolder
from memtest._commands.authoring.forms import WrongInput
from memtest._commands.authoring.keeping import with_scenarios
from memtest._commands.authoring.layout import scenario_blocks
from memtest._commands.authoring.scenario_names import scenario_name_at
from memtest._commands.authoring.signed_specs import keep_signed_copies
from memtest._core.errors import Problem, SpecError
from memtest._studio.workspace import Workspace


def add_scenarios(space: Workspace, folder: FeatureFolder, typed_name: str, lines: Sequence[str]) -> dict[str, Any]:
    """Returns the file's name, the line at which they start, and what a run calls the first."""
    name = feature_name(typed_name)
    try:
        path, before = folder.path(name), folder.read(name)
        text = with_scenarios(before.text if before.text.strip() else None, lines, path)
    except SpecError as error:
        raise WrongInput("file", error.problems[0].cause, error.problems[0].fix) from None
    titles = {title.casefold() for title, _ in scenario_blocks("\n".join(lines))}
    if any(title.casefold() in titles for title, _ in scenario_blocks(before.text)):
        raise WrongInput("title", f"{name} already has a scenario with this title.", "Choose another title or file.")
    start = text.count("\n") - "\n".join(lines).count("\n")
    mistakes = space.check(path, text).mistakes
    if any(mistake.line < start for mistake in mistakes):
        raise WrongInput("file", f"{name} has a mistake in it already.", "Mend it under Edit, or choose another file.")
    if mistakes:
        raise SpecError.of(Problem(mistake.cause, mistake.fix) for mistake in mistakes)
    keep_signed_copies(space.workflow(), space.drafts)
    folder.save(name, text, before.version)
    return {"file": name, "line": start, "scenario": scenario_name_at(path, text, start, space.workflow())}


def feature_name(typed: str) -> str:
    """Nobody need know the ending."""
    if not (name := typed.strip()):
        raise WrongInput("file", "Give the file a name.")
    return name if name.lower().endswith(".feature") else f"{name}.feature"
