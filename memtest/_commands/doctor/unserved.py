"""The sentences that an agent cannot serve, and what each needs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from memtest._commands.doctor.lesson import Lesson
from memtest._core.agents import METHODS
from memtest._core.errors import CheckFailed, CouldNotTest, MissingMethod
from memtest._core.events import Asked
from memtest._core.trial import TrialRun
from memtest._precedents.sentences.teaching import Teach, Withdraw
from memtest._spec.phrase import AnyPhrase
from memtest._spec.sentences.lifecycle import Restart, StartSaved, Upgrade
from memtest._spec.sentences.watching import NoTrace
from memtest._workflows.config import Workflow
from memtest._workflows.phrases import PHRASES
from memtest._workflows.runtime import WorkflowRuntime


def unsupported_sentences(runtime: WorkflowRuntime, lesson: Lesson, answer: Asked | None) -> Iterator[tuple[str, str]]:
    """Each sentence with what it needs. `answer` is one that the agent gave once it was taught."""
    offered = set(runtime.connector.methods or _found_by_calling(runtime, lesson))
    if runtime.backend:
        offered.add("store")
    if runtime.workflow.watches_model:
        offered.add("watch.model")
    if runtime.connector.methods is not None:
        offered.add("restart")
    if answer is None or answer.relied_on is not None:
        offered.add("answer.relied_on")
    if answer is None or answer.recalled is not None:
        offered.add("answer.recalled")
    for phrase in PHRASES:
        has = offered | {"store"} if _is_watched(phrase, runtime.workflow) else offered
        needs = [_describe_need(need) for need in phrase.needs if not has.intersection(need.split("|"))]
        if needs and phrase.examples(runtime.workflow):
            yield from ((form.replace("CASE", runtime.workflow.case), " and ".join(needs)) for form in phrase.forms)
    if runtime.backend is None and (
        lacking := [method for method in ("export_memory", "import_memory") if method not in offered]
    ):
        yield "memtest snapshot, memtest rehearse", " and ".join(map(_describe_need, lacking))


def _is_watched(phrase: AnyPhrase, workflow: Workflow) -> bool:
    """Whether a watcher gives the sentence what it would have of memtest's store. None can load a saved memory."""
    if phrase.kind is NoTrace and workflow.watch_files:
        return True
    if workflow.watches_memory and not workflow.over_http:
        return not any("import_memory" in need for need in phrase.needs)
    return "opentelemetry" in workflow.watch and getattr(phrase.kind, "about_answer", False)


def unserved_lines(lacking: Iterable[tuple[str, str]]) -> Iterator[str]:
    """The sentences, grouped by what they need."""
    groups: dict[str, list[str]] = {}
    for sentence, need in lacking:
        groups.setdefault(need, []).append(sentence)
    for need, sentences in groups.items():
        yield f"  What needs {need}:"
        yield from (f"      {sentence}" for sentence in sentences)


def _describe_need(need: str) -> str:
    if need == "restart":
        return need
    if need == "watch.model":
        return 'watch = ["model"] in memtest.toml'
    if "answer." in need:
        return f"`{need.rpartition('answer.')[2]}` in the answer"
    methods = [f"{name}({', '.join(METHODS.get(name, ()))})" for name in need.split("|") if name != "store"]
    return " or ".join(methods) or "memtest's store, or a watcher of the agent's own"


def _found_by_calling(runtime: WorkflowRuntime, lesson: Lesson) -> set[str]:
    """A service does not list its methods, so each is tried in a trial of its own."""

    def teach(trial: TrialRun) -> None:
        for action in lesson.history:
            trial.do(action)

    def withdraw(trial: TrialRun) -> None:
        teach(trial)
        for taught in [action for action in lesson.history if isinstance(action, Teach)][-1:]:
            trial.do(Withdraw(taught.precedents[0].name, taught.precedents[0].by))

    def memories(trial: TrialRun) -> None:
        if trial.inspect().held is None:
            raise MissingMethod("memories")

    attempts: dict[str, Callable[[TrialRun], object]] = {
        "teach": teach,
        "withdraw": withdraw,
        "memories": memories,
        "restart": lambda trial: trial.do(Restart()),
        "upgrade": lambda trial: trial.do(Upgrade()),
        "export_memory": TrialRun.stored,
        "import_memory": lambda trial: trial.do(StartSaved(trial.stored())),
    }
    found = set(attempts)
    for method, attempt in attempts.items():
        with suppress(CheckFailed, CouldNotTest):
            try:
                with TrialRun(runtime, f"doctor {method}", watch=False) as trial:
                    attempt(trial)
            except MissingMethod:
                found.discard(method)
    return found
