"""How often a judge agrees with labelled examples."""

from collections.abc import Sequence

from memtest._core.errors import CouldNotTest
from memtest._pipelines.judge_settings import LabelledExample, Measurement, Slip
from memtest._pipelines.judges.judge import Judge
from memtest._pipelines.judges.statements import normalize


def measure(judge: Judge, examples: Sequence[LabelledExample], name: str) -> Measurement:
    """An example is agreed only if each of its labels is."""
    misses, alarms = [], []
    for example in examples:
        wrong = [truth for slip, truth in example.slips.items() if _finds(judge, example, slip, name) != truth]
        if True in wrong:
            misses.append(example.row)
        if False in wrong:
            alarms.append(example.row)
    return Measurement(
        examples=name,
        count=len(examples),
        faithful=sum(not any(example.slips.values()) for example in examples),
        agreed=len(examples) - len({*misses, *alarms}),
        misses=misses,
        false_alarms=alarms,
    )


def _finds(judge: Judge, example: LabelledExample, slip: Slip, name: str) -> bool:
    wanted, faults = normalize(example.statement), []
    for statement in judge.judged(example.source, example.summary, slip):
        wording = normalize(statement.wording)
        if not wanted or (wording and (wanted in wording or wording in wanted)):
            faults.append(statement.fault)
    if wanted and not faults:
        side = "summary" if slip == "added" else "source"
        raise CouldNotTest(f"The statement in row {example.row} of {name} is not in that row's {side}.")
    return any(faults)
