"""The editor's side of the server: opening, checking and saving feature files, and keeping drafts."""

import re
from bisect import bisect_left
from contextlib import suppress
from typing import Any

from memtest._commands.authoring.completions import Vocabulary
from memtest._commands.authoring.draft_check import Remark, as_remark
from memtest._commands.authoring.drafts import FileDraft
from memtest._commands.authoring.feature_folder import ChangedMeanwhile, FeatureFolder
from memtest._commands.authoring.forms import WrongInput
from memtest._commands.authoring.hidden_parts import is_held_out_marker, require_held_out_kept
from memtest._commands.authoring.keeping import feature_heading, takes_more
from memtest._commands.authoring.quick_fixes import mended_line
from memtest._commands.authoring.scenario_names import scenario_name_at, scenario_names
from memtest._commands.authoring.signed_specs import keep_signed_copies
from memtest._core.errors import SpecError
from memtest._core.redaction import Redactor
from memtest._studio.adding import feature_name
from memtest._studio.api import action
from memtest._studio.workspace import Workspace

_UNSETTLED = re.compile(r"^(<{7} Yours|={7} Theirs|>{7} Keep one)", re.MULTILINE)
"""What the page leaves where it combines two changes to the same lines."""


@action
def list_files(space: Workspace) -> list[dict[str, Any]]:
    """Also those that are only drafts so far."""
    saved, drafted = set(FeatureFolder(space.workflow()).names()), space.drafts.names()
    return [{"name": name, "saved": name in saved, "draft": name in drafted} for name in sorted(saved | drafted)]


@action
def files_to_add_to(space: Workspace) -> list[str]:
    folder, names = FeatureFolder(space.workflow()), []
    for name in folder.names():
        with suppress(SpecError):
            names += [name] if takes_more(folder.read(name).text) else []
    return names


@action
def list_scenarios(space: Workspace, file: str) -> list[str]:
    workflow = space.workflow()
    return list(scenario_names(FeatureFolder(workflow).path(file), workflow).values())


@action
def scenario_at(space: Workspace, file: str, line: int) -> str:
    """`line` counts in the editor, whose text has been saved."""
    workflow = space.workflow()
    folder = FeatureFolder(workflow)
    path, text = folder.path(file), folder.read(file).text
    shown_lines = space.hidden.restore(space.hidden.hide(text, path, workflow), path).shown_lines
    if (name := scenario_name_at(path, text, bisect_left(shown_lines, line) + 1, workflow)) is None:
        raise SpecError("The cursor is not in a scenario that can be run.", "Click in one that has no mistake.")
    return name


@action
def new_file(space: Workspace, file: str, tab: str) -> str:
    """It is only a draft until it is saved, since a file without a scenario would stop every run."""
    folder, name = FeatureFolder(space.workflow()), feature_name(file)
    try:
        path = folder.path(name)
    except SpecError as error:
        raise WrongInput("file", error.problems[0].cause, error.problems[0].fix) from None
    if path.exists() or name in space.drafts.names():
        raise WrongInput("file", f"There is a file {name} already.", "Choose another name.")
    text = f"{feature_heading(path)}\n\n  Scenario: Say what this shows\n    Given "
    space.drafts.keep(FileDraft(name=name, text=text, base="", base_version=""), tab)
    return name


@action
def open_file(space: Workspace, file: str, tab: str, line: int = 1) -> dict[str, Any]:
    """`line` counts in the file as it is saved. It comes back as it counts in the editor."""
    if draft := space.drafts.take(file, tab):
        space.hidden.adopt(draft.hidden)
    saved = saved_file(space, file)
    with suppress(SpecError):
        line = space.hidden.restore(saved["text"], space.config.parent / file).shown_line(line)
    shown_draft = draft and {"text": draft.text, "base": {"text": draft.base, "version": draft.base_version}}
    return {"saved": saved, "draft": shown_draft, "line": line}


@action
def saved_file(space: Workspace, file: str) -> dict[str, str]:
    workflow = space.workflow()
    folder = FeatureFolder(workflow)
    saved = folder.read(file)
    return {"text": space.hidden.hide(saved.text, folder.path(file), workflow), "version": saved.version}


@action
def keep_draft(space: Workspace, file: str, tab: str, text: str, base: str, version: str) -> None:
    FeatureFolder(space.workflow()).path(file)
    if text == base:
        space.drafts.drop(file, tab)
    else:
        hidden = space.hidden.behind(base) | space.hidden.behind(text)
        space.drafts.keep(FileDraft(name=file, text=text, base=base, base_version=version, hidden=hidden), tab)


@action
def offer_words(space: Workspace, file: str) -> Vocabulary:
    return space.vocabulary(FeatureFolder(space.workflow()).path(file))


@action
def check_file(space: Workspace, file: str, text: str) -> dict[str, Any]:
    workflow = space.workflow()
    path, lines = FeatureFolder(workflow).path(file), text.split("\n")
    try:
        restored = space.hidden.restore(text, path)
    except SpecError as error:
        return {"scenarios": 0, "remarks": [as_remark(problem, path, text) for problem in error.problems]}
    report, remarks = space.check(path, restored.text), []
    hide = Redactor(workflow.redact, space.hidden.behind(text).values()).text
    for found in report.remarks:
        line = restored.shown_line(found.line)
        if not (found.advice and is_held_out_marker(lines[line - 1])):
            remark = Remark(
                line=line, cause=hide(found.cause), fix=hide(found.fix), at=hide(found.at), advice=found.advice
            )
            remarks.append({**remark.model_dump(), "mended": mended_line(lines[line - 1], remark)})
    return {"scenarios": report.scenarios, "remarks": remarks}


@action
def save_file(space: Workspace, file: str, tab: str, text: str, version: str) -> dict[str, str]:
    workflow = space.workflow()
    folder = FeatureFolder(workflow)
    before, restored = folder.read(file), space.hidden.restore(text, folder.path(file)).text
    if before.version != version:
        raise ChangedMeanwhile(file)
    if _UNSETTLED.search(text):
        raise SpecError("Two versions of some lines are still side by side.", "Keep one, and delete the three marks.")
    require_held_out_kept(before.text, restored)
    keep_signed_copies(workflow, space.drafts)
    saved = folder.save(file, restored, version)
    space.drafts.drop(file, tab)
    return {"text": text, "version": saved.version}
