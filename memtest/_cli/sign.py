"""`memtest sign`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memtest._cli.parameters import Agent, Memory, OnePath
from memtest._core.errors import SpecError

if TYPE_CHECKING:
    from memtest._core.workflow import Workflow


def sign(
    path: OnePath,
    by: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Who approves the specs. May be repeated.")
    ] = None,
    release: Annotated[bool, typer.Option("--release", help="Approve a release. Needs the next five options.")] = False,
    workflow_owner: Annotated[str, typer.Option(metavar="NAME", help="Who approves the standard of work.")] = "",
    security_owner: Annotated[str, typer.Option(metavar="NAME", help="Who vouches for the controls.")] = "",
    deployment_owner: Annotated[str, typer.Option(metavar="NAME", help="Who runs the agent, and can stop it.")] = "",
    scope: Annotated[str, typer.Option(metavar="TEXT", help="The work that the agent is approved to do.")] = "",
    withdraw_if: Annotated[str, typer.Option(metavar="TEXT", help="What would withdraw the approval.")] = "",
    agent: Agent = None,
    memory: Memory = None,
) -> None:
    """Record who approved these specs, or this release. It records names, and does not prove identity."""
    from datetime import UTC, datetime

    from memtest._core.words import join_words, one_line, pluralize
    from memtest._pytest.build_record import workflow_record
    from memtest._pytest.driver import read_specs
    from memtest._results.release import add_signatures, changed_files
    from memtest._results.sign_off import SIGN_OFF_NAME, read_sign_off, write_sign_off
    from memtest._spec.config import find_config
    from memtest._spec.problems import near_path

    terms = {
        "workflow_owner": workflow_owner,
        "security_owner": security_owner,
        "deployment_owner": deployment_owner,
        "scope": scope,
        "withdraw_if": withdraw_if,
    }
    names = [name.strip() for name in by or []]
    release = release or any(terms.values())
    if release and (lacking := [f"--{name.replace('_', '-')}" for name, text in terms.items() if not text.strip()]):
        raise SpecError(f"A release also needs {join_words(lacking)}.", "`memtest sign --help` says what each is.")
    if not all(names) or not (names or release):
        raise SpecError("A sign-off needs a name.", 'Say who approves the specs: --by "NAME"')
    if (agent or memory) and not release:
        raise SpecError("--agent and --memory belong to a release.", "Add --release, or leave them out.")

    now = datetime.now(UTC).isoformat(timespec="seconds")
    # A sign-off covers a whole workflow, whichever part of it was named.
    config = find_config(path.absolute())
    index, observer = read_specs([config.parent if config else path])
    if observer.problems:
        raise SpecError.of(observer.problems)
    entries = [entry for parsed_file in index.files.values() for entry in parsed_file.entries]
    sign_offs = {}
    for written in index.workflows():
        own = [entry for entry in entries if entry.phrasebook.workflow is written]
        folder = written.folder.resolve()
        if not own or not (folder.is_relative_to(path.resolve()) or (config and config.parent.resolve() == folder)):
            continue
        workflow, before = written.overridden(agent, memory), read_sign_off(written.folder)
        tested = {own[0].folder: _start_agent(workflow, index.root)} if release else {}
        record = workflow_record(workflow, own, index, tested)
        sign_offs[workflow.folder] = add_signatures(before, record, names, terms if release else None, now)
    for folder, sign_off in sign_offs.items():
        write_sign_off(sign_off, folder)
        specs, approval = sign_off.specs, sign_off.release
        lines = [
            f"Wrote {near_path(folder / SIGN_OFF_NAME)}. Commit it with the specs.",
            f"  {pluralize(len(specs.files), 'file')} approved by {join_words(one.name for one in specs.by)}.",
        ]
        if approval and release:
            lines.append(f"  Release of {approval.tested['agent']} approved for: {approval.scope}")
            if unseen := [
                part for part in ("model", "prompt", "tools", "permissions", "schema") if part not in approval.declared
            ]:
                lines.append(
                    f"  The agent's describe() gives no {join_words(unseen, 'or')}, so a change there will not be seen."
                )
        elif approval and changed_files(approval.files, specs.files):
            lines.append("  The release was signed for other specs, and stays stale until it is signed again.")
        print("\n".join(map(one_line, lines)))


def _start_agent(workflow: "Workflow", root: Path) -> dict[str, Any]:
    """Start the agent as a run would, to learn what a run would record of it."""
    from contextlib import closing

    from memtest._core.trial import TrialRun
    from memtest._workflows.runtime import WorkflowRuntime

    with closing(WorkflowRuntime(workflow, [root])) as runtime, TrialRun(runtime, "sign-off"):
        return runtime.tested()
