"""How often a judge agrees with labelled examples."""

from collections.abc import Sequence

from memtest._core.errors import CouldNotTest
from memtest._pipelines.judge_settings import LabelledExample, Measurement, Slip
from memtest._pipelines.judges.judge import Judge
from memtest._pipelines.judges.statements import key


def measure(judge: Judge, examples: Sequence[LabelledExample], name: str) -> Measurement:
    """An example is agreed only if each of its labels is."""
    misses, alarms = [], []
    for example in examples:
        wrong = [truth for slip, truth in example.slips.items() if _finds(judge, example, slip, name) != truth]
        misses += [example.row] * (True in wrong)
        alarms += [example.row] * (False in wrong)
    return Measurement(
        examples=name,
        count=len(examples),
        faithful=sum(not any(example.slips.values()) for example in examples),
        agreed=len(examples) - len({*misses, *alarms}),
        misses=misses,
        false_alarms=alarms,
    )


def _finds(judge: Judge, example: LabelledExample, slip: Slip, name: str) -> bool:
    statements = judge.judged(example.source, example.summary, slip)
    if wanted := key(example.statement):
        statements = tuple(
            one for one in statements if key(one.wording) and (wanted in key(one.wording) or key(one.wording) in wanted)
        )
        if not statements:
            side = "summary" if slip == "added" else "source"
            raise CouldNotTest(f"The statement in row {example.row} of {name} is not in that row's {side}.")
    return any(one.fault for one in statements)
