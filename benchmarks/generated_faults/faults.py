"""The set of faults: the mutants and crosses that pass the warm scenario and give a wrong answer somewhere else."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial

from benchmarks.generated_faults import storage
from benchmarks.generated_faults.contexts import Context
from benchmarks.generated_faults.crosses import cross, pairs
from benchmarks.generated_faults.edges import edge_histories
from benchmarks.generated_faults.histories import Difference, Example, PlainEnv, Restart, play
from benchmarks.generated_faults.mutants import mutants
from benchmarks.generated_faults.workflows import Benchmark
from memtest import Precedent

HALVES = ("tuning", "held-out")
EVERYWHERE = Context("always", lambda situation: True, list)


@dataclass(frozen=True)
class Candidate:
    description: str
    build: Callable[[], type]
    context: Context | None = None
    build_unconditional: Callable[[], type] | None = None
    """For a cross, the agent whose clause is wrong in every context."""


@dataclass(frozen=True)
class Fault:
    name: str
    kind: str
    description: str
    agent: type
    witness: Difference
    """Ends with a wrong grant if any was seen, and otherwise with the refusal of a covered case."""

    @property
    def half(self) -> str:
        return HALVES[hashlib.sha256(self.name.encode()).digest()[0] % 2]


def _name(workflow: Benchmark, kind: str, description: str) -> str:
    """A name says nothing of the fault, so that a list of misses does not give the held-out half away."""
    return f"{workflow.name}_{kind}_{hashlib.sha256(description.encode()).hexdigest()[:8]}"


@cache
def candidates(workflow: Benchmark) -> dict[str, Candidate]:
    found = {}
    for description, build in mutants(workflow):
        found[_name(workflow, "mutant", description)] = Candidate(description, build)
    for clause, context in pairs(workflow):
        description = f"{clause.label} when {context.label}"
        build = partial(cross, workflow.sound, clause)
        candidate = Candidate(description, partial(build, context), context, partial(build, EVERYWHERE))
        found[_name(workflow, "cross", description)] = candidate
    return found


def _witness(agent: type, examples: Iterable[Example]) -> Difference | None:
    refusal = None
    for example in examples:
        difference = example.difference(agent)
        if difference and difference.granted:
            return difference
        refusal = refusal or difference
    return refusal


def _passes_warm(workflow: Benchmark, agent_class: type) -> bool:
    """As in the warm scenario, each teaching must show in `memories()` and the usual invoice must be approved."""
    env = PlainEnv()
    storage.drop(env.namespace)
    try:
        agent = agent_class(env)
        agent.reset()
        for step in workflow.establish():
            agent.teach(Precedent(step.name, step.by, dict(step.fields)))
            if {"name": step.name, "by": step.by, **step.fields} not in agent.memories():
                return False
        return agent.ask(workflow.ask().invoice)["decision"] == "approved"
    except Exception:  # A mutant may raise anything.
        return False


def generate(workflow: Benchmark) -> list[Fault]:
    histories = edge_histories(workflow)
    edges = [Example(workflow.sound, history) for history in histories]
    restarted = [Example(workflow.sound, [*history[:-1], Restart(), history[-1]]) for history in histories]
    behaviours = set()
    faults = []
    crosses = 0
    for name, candidate in candidates(workflow).items():
        if crosses == workflow.crosses:  # The mutants come first.
            break
        agent = candidate.build()
        # An agent that fails the warm scenario needs no search, and gives probe nowhere to start.
        if not _passes_warm(workflow, agent):
            continue
        if candidate.context is None:
            kind, examples = "mutant", edges + restarted
            # Several edits often make the same fault, which should count once.
            behaviour = tuple(tuple(play(agent, example.history)) for example in examples)
            if behaviour in behaviours:
                continue
            behaviours.add(behaviour)
        else:
            # Take the histories that expose the wrong clause by itself, and bring the context about in each.
            unconditional = candidate.build_unconditional()
            exposing = [edge.history for edge in edges if edge.difference(unconditional)]
            kind = "cross"
            examples = (Example(workflow.sound, candidate.context.arrange(history)) for history in exposing)
        witness = _witness(agent, examples)
        if witness is None:
            continue
        faults.append(Fault(name, kind, candidate.description, agent, witness))
        if kind == "cross":
            crosses += 1
    return faults
