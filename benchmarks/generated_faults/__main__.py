"""Measure probe and plain random histories on generated faults. Exits 1 if a sound agent is accused."""

import argparse
import math
import statistics
import sys
import textwrap

from benchmarks.generated_faults.baseline import baseline_calls, random_examples
from benchmarks.generated_faults.faults import HALVES, Fault, generate
from benchmarks.generated_faults.workflows import WORKFLOWS
from benchmarks.probe import probe_calls

MARKS = (100, 500, 10_000)
Calls = tuple[int, int] | None


def _row(label: str, results: list[Calls], marks: list[int]) -> str:
    row = f"  {label:<22}{len(results):>7}"
    for mark in marks:
        found = [calls for calls in results if calls is not None and calls[1] <= mark]
        row += f"{len(found) / len(results):>10.1%}"
    median = statistics.median(math.inf if calls is None else calls[0] for calls in results)
    return row + (f"{'not reached':>13}" if math.isinf(median) else f"{median:>13,.0f}")


def _report(faults: list[Fault], results: dict[str, Calls], budget: int) -> None:
    marks = [mark for mark in MARKS if mark < budget] + [budget]
    groups = {"all": faults}
    for fault in faults:
        direction = "wrong grant" if fault.witness.granted else "wrong refusal only"
        workflow = fault.name.partition("_")[0]
        for label in (f"half: {fault.half}", f"kind: {fault.kind}", f"workflow: {workflow}", direction):
            groups.setdefault(label, []).append(fault)
    print(f"  {'':<22}{'faults':>7}" + "".join(f"{mark:>10,}" for mark in marks) + f"{'median':>13}")
    for label in sorted(groups):
        print(_row(label, [results[fault.name] for fault in groups[label]], marks))
    missed = [fault.name for fault in faults if results[fault.name] is None]
    print(textwrap.fill(f"  Missed: {' '.join(missed) or 'none'}", 120, subsequent_indent="    "))


def _arguments() -> tuple[argparse.ArgumentParser, argparse.Namespace]:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.generated_faults", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these faults")
    parser.add_argument("--half", choices=HALVES)
    parser.add_argument("--workflow", choices=list(WORKFLOWS))
    parser.add_argument("--budget", type=int, default=MARKS[-1], help="calls for each agent (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="for the baseline; the faults are always the same")
    parser.add_argument("--explain", action="store_true", help="print each fault and its witness, and measure nothing")
    arguments = parser.parse_args()
    if arguments.budget < 1:
        parser.error("--budget must be at least 1")
    return parser, arguments


def main() -> int:
    parser, arguments = _arguments()
    budget = arguments.budget
    chosen = {}
    faults = []
    for workflow in WORKFLOWS.values():
        if arguments.workflow not in (None, workflow.name):
            continue
        for fault in generate(workflow):
            if arguments.half in (None, fault.half) and (not arguments.names or fault.name in arguments.names):
                chosen.setdefault(workflow, []).append(fault)
                faults.append(fault)
    unknown = set(arguments.names) - {fault.name for fault in faults}
    if unknown:
        parser.error(f"no such fault in the chosen half and workflow: {', '.join(sorted(unknown))}")
    if arguments.explain:
        for fault in faults:
            print(f"{fault.name} ({fault.half}): {fault.description}", *fault.witness.history, sep="\n  ")
        return 0

    examples = {workflow: random_examples(workflow, budget, arguments.seed) for workflow in chosen}
    searches = {
        "Random histories": lambda workflow, agent, name: baseline_calls(examples[workflow], agent, budget),
        "probe": lambda workflow, agent, name: probe_calls(workflow.folder, name, budget),
    }
    print("The share found and confirmed within so many calls, and the median calls to the first wrong answer.")
    print("A missed fault counts in the median as more than the budget.")
    status = 0
    for title, search in searches.items():
        print(f"\n{title}")
        results = {}
        for workflow, its_faults in chosen.items():
            sound = workflow.sound
            if search(workflow, sound, f"{sound.__module__}:{sound.__name__}") is None:
                print(f"  The sound {workflow.name} agent is not accused.")
            else:
                print(f"  The sound {workflow.name} agent is ACCUSED.")
                status = 1
            for fault in its_faults:
                results[fault.name] = search(workflow, fault.agent, f"{__package__}.broken:{fault.name}")
        _report(faults, results, budget)
    return status


if __name__ == "__main__":
    sys.exit(main())
