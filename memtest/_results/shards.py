"""One verdict from the records of `--shard I/N`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from memtest._core.words import join_words
from memtest._results.gate import with_verdict
from memtest._results.record import Record, Run, ScenarioRecord, WorkflowRecord
from memtest._results.release import (
    declared_parts,
    differing,
    met_agent,
    other_objections,
    tested_parts,
    with_release_objections,
)

Named = tuple[str, Run]
"""A record, and the name of its file."""


def merge_shards(given: Iterable[Named]) -> Record:
    """The verdict is worked out afresh. A record that does not fit the rest is left out, and closes the gate."""
    records = list(_share_unselected(given))
    if len(records) == 1 and records[0][1].shard is None:
        return with_verdict(with_release_objections(records[0][1]))
    # A record that hides its held-out scenarios goes before one that reveals them.
    ordered = sorted(records, key=lambda named: (named[1].shard is None, "--reveal" in named[1].flags))
    fitting, objections = _split_by_fit(ordered)
    total = (fitting[0][1].shard or (1, 1))[1]
    by_number: defaultdict[int, list[Named]] = defaultdict(list)
    for name, run in fitting:
        by_number[(run.shard or (1, 1))[0]].append((name, run))
    for number, copies in sorted(by_number.items()):
        if len(copies) > 1:
            what = f"Shard {number} of {total}" if copies[0][1].shard else "A whole run, which needs no merging,"
            objections.append(f"{what} is given more than once: {join_words(name for name, _ in copies)}.")
    # A second try that passed must not hide a first that failed.
    shards = [max((run for _, run in copies), key=_badness) for _, copies in sorted(by_number.items())]
    if lacking := total - len(by_number):
        missing = [str(number) for number in range(1, min(total, len(by_number) + 10) + 1) if number not in by_number]
        numbers = join_words([*missing[:10], f"{lacking - 10:,} more"] if lacking > 10 else missing)
        objections.append(
            f"Shard {numbers} of {total} is missing." if lacking == 1 else f"Shards {numbers} of {total} are missing."
        )
    partial = any(run.partial for run in shards)
    scenarios = list(_merge_scenarios(shards, all_were_due=not partial))
    for run in shards:
        objections += other_objections(run)
    whole = shards[0].model_copy(
        update={
            "started": min(run.started for run in shards),
            "seconds": max(run.seconds for run in shards),
            "complete": all(run.complete for run in shards) and not lacking,
            "partial": partial,
            "shard": None,
            "problems": list(dict.fromkeys(problem for _, run in records for problem in run.problems)),
            "objections": list(dict.fromkeys(objections)),
            "workflows": [_fullest_workflow(shards, position) for position in range(len(shards[0].workflows))],
            "scenarios": scenarios,
        }
    )
    return with_verdict(with_release_objections(whole))


def _share_unselected(records: Iterable[Named]) -> Iterator[Named]:
    """Each shard lists the others' scenarios too. Holding those once keeps memory flat in the number of shards."""
    idle: dict[str, ScenarioRecord] = {}
    for name, run in records:
        for position, scenario in enumerate(run.scenarios):
            if not scenario.selected and idle.setdefault(scenario.id, scenario) == scenario:
                run.scenarios[position] = idle[scenario.id]
        yield name, run


def _split_by_fit(records: Sequence[Named]) -> tuple[list[Named], list[str]]:
    """The records that belong to one run, and an objection to each of the rest.

    Each trait's commonest value is found by vote. The shard that is closest to those values is the model, and a
    record belongs if it differs from the model in nothing. A trait that the model lacks keeps its voted value.
    """
    traits = [_traits(run) for _, run in records]
    votes: defaultdict[str, Counter[object]] = defaultdict(Counter)
    for own in traits:
        for key, value in own.items():
            votes[key][value] += 1
    agreed = {key: counts.most_common(1)[0][0] for key, counts in votes.items()}
    distances = [sum(agreed[key] != value for key, value in own.items()) for own in traits]
    model = min(range(len(records)), key=lambda at: (records[at][1].shard is None, distances[at]))
    agreed |= traits[model]
    fitting, objections = [], []
    for (name, run), own in zip(records, traits, strict=True):
        if not (differences := differing(own, {key: agreed[key] for key in own})):
            fitting.append((name, run))
        elif run.shard is None and records[model][1].shard:
            objections.append(f"{name} is left out: it is the record of a whole run, not of a shard.")
        else:
            objections.append(
                f"{name} is left out: it differs from the other records in its {join_words(differences)}."
            )
    return fitting, objections


def _traits(run: Run) -> dict[str, object]:
    """What every shard of one run has in common. A shard cannot know all of an agent that it never met."""
    traits: dict[str, object] = {
        "number of shards": run.shard and run.shard[1],
        "commit": run.commit,
        "version of memtest": run.memtest,
        "use of --release": run.release,
        "use of --reveal": "--reveal" in run.flags,
        "workflows": tuple(workflow.folder for workflow in run.workflows),
        "scenarios": tuple((scenario.id, scenario.severity) for scenario in run.scenarios),
        "number of trials": frozenset(scenario.planned for scenario in run.scenarios),
    }
    for workflow in run.workflows:
        parts: dict[str, object] = {**workflow.hashes, "agent": workflow.agent, "memory": workflow.memory}
        parts["sign-off"] = workflow.sign_off and workflow.sign_off.model_dump_json()
        if met_agent(run, workflow):
            parts |= {**tested_parts(workflow), "agent's description": tuple(declared_parts(workflow.declared).items())}
        place = f" in {workflow.folder}" if len(run.workflows) > 1 else ""
        traits |= {f"{name}{place}": value for name, value in parts.items()}
    return traits


def _badness(run: Run) -> tuple[int, int]:
    standings = Counter(scenario.standing for scenario in run.scenarios)
    return standings["failed"], -standings["passed"]


def _merge_scenarios(shards: Sequence[Run], all_were_due: bool) -> Iterator[ScenarioRecord]:
    for copies in zip(*(run.scenarios for run in shards), strict=True):
        own = [scenario for scenario in copies if scenario.selected]
        if own:
            yield own[0].model_copy(update={"trials": [trial for scenario in own for trial in scenario.trials]})
        else:
            yield copies[0].model_copy(update={"selected": all_were_due})


def _fullest_workflow(shards: Sequence[Run], position: int) -> WorkflowRecord:
    """The workflow's record from the shard that learnt most about its agent and judge."""
    best = max(shards, key=lambda run: (met_agent(run, run.workflows[position]), bool(run.workflows[position].judge)))
    return best.workflows[position]
