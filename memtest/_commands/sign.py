"""`memtest sign`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memtest._commands.console import mute_agent
from memtest._commands.run.build_record import workflow_record
from memtest._commands.suite import Suite
from memtest._core.errors import CouldNotTest, SpecError
from memtest._core.trial import TrialRun
from memtest._core.words import join_words, one_line, pluralize
from memtest._results.release import add_signatures, changed_files, opaque_parts
from memtest._results.result import Result
from memtest._results.sign_off import SIGN_OFF_NAME, read_sign_off, write_sign_off
from memtest._spec.problems import near_path
from memtest._workflows.config import Workflow
from memtest._workflows.files import find_config
from memtest._workflows.runtime import WorkflowRuntime


def sign_off(suite: Suite, path: Path, by: Sequence[str], terms: Mapping[str, str], release: bool) -> Iterator[Result]:

    names = [name.strip() for name in by]
    release = release or any(terms.values())
    if release and (lacking := [f"--{name.replace('_', '-')}" for name, text in terms.items() if not text.strip()]):
        raise SpecError(f"A release also needs {join_words(lacking)}.", "`memtest sign --help` says what each is.")
    if not all(names) or not (names or release):
        raise SpecError("A sign-off needs a name.", 'Say who approves the specs: --by "NAME"')
    if (suite.agent or suite.memory) and not release:
        raise SpecError("--agent and --memory belong to a release.", "Add --release, or leave them out.")

    now = datetime.now(UTC).isoformat(timespec="seconds")
    # A sign-off covers a whole workflow, whichever part of it was named.
    config = find_config(path.absolute())
    index = suite.checked([config.parent if config else path])
    sign_offs = {}
    for workflow in index.workflows():
        own, folder = index.entries(workflow), workflow.folder.resolve()
        if not own or not (folder.is_relative_to(path.resolve()) or (config and config.parent.resolve() == folder)):
            continue
        before = read_sign_off(workflow.folder)
        tested = {own[0].folder: _start_agent(workflow, index.root)} if release else {}
        record = workflow_record(workflow, own, index, tested)
        for name, kind in opaque_parts(record.declared).items():
            raise CouldNotTest(
                f"The {name} in the agent's describe() holds a {kind}, in which no change could be seen. "
                "Return text, numbers, lists and mappings. Nothing was signed."
            )
        sign_offs[workflow.folder] = add_signatures(before, record, names, terms if release else None, now)
    for folder, signed in sign_offs.items():
        write_sign_off(signed, folder)
        specs, approval = signed.specs, signed.release
        lines = [
            f"Wrote {near_path(folder / SIGN_OFF_NAME)}. Commit it with the specs.",
            f"  {pluralize(len(specs.files), 'file')} approved by {join_words(signer.name for signer in specs.by)}.",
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
        yield Result("sign", 0, "\n".join(map(one_line, lines)))


def _start_agent(workflow: Workflow, root: Path) -> dict[str, Any]:
    """Start the agent as a run would, to learn what a run would record of it."""
    with mute_agent(workflow), closing(WorkflowRuntime(workflow, [root])) as runtime, TrialRun(runtime, "sign-off"):
        return runtime.tested()
