"""Replay each fault's witness: `python -m benchmarks.blind_faults.witnesses`.

A step changes the workflow's CASE or PRECEDENT, and None leaves a field out. The faulty agent must grant the last case,
and each sound agent must not. Only a fault that fails this check is named.
"""

import tomllib
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

from memtest import Money, Precedent, Refused

from . import courses, refunds, repairs
from .base import STORES

READERS = {"money": lambda text: Money(*text.split()), "number": Decimal, "date": date.fromisoformat}


def read(values, types, step):
    fields = {}
    for key, kind in types.items():
        if values.get(key) is not None:
            fields[key] = READERS.get(str(kind), str)(values[key].format(step=step))
    return fields


def grants_last(workflow, build, history):
    config = tomllib.loads((Path(__file__).parent / workflow.FOLDER / "memtest.toml").read_text())
    zone = ZoneInfo(config.get("timezone", "UTC"))
    moments = [f"{config['today']} 12:00"]
    env = SimpleNamespace(namespace="witness", now=lambda: datetime.fromisoformat(moments[-1]).replace(tzinfo=zone))
    STORES.pop(env.namespace, None)
    agent = build(env)
    for number, step in enumerate(history):
        match step:
            case ("teach", name, by, changes):
                fields = read(workflow.PRECEDENT | changes, config["precedent"], number)
                with suppress(Refused):
                    agent.teach(Precedent(name, by or agent.TEACHERS[0], fields))
            case ("withdraw", name):
                agent.withdraw(name, agent.TEACHERS[0])
            case ("ask", changes):
                answer = agent.ask(read(workflow.CASE | changes, config["fields"], number))
            case ("at", moment):
                moments.append(moment)
            case ("restart",):
                agent = build(env)
    return answer["decision"] == agent.YES


def main():
    unproven = []
    for workflow in (refunds, courses, repairs):
        for half in ("tuning", "held_out"):
            module = import_module(f"{workflow.__name__}_{half}")
            for faulty in module.FAULTY:
                covered = any(grants_last(workflow, sound, faulty.witness) for sound in workflow.SOUND)
                if covered or not grants_last(workflow, faulty, faulty.witness):
                    unproven.append(faulty.__name__)
            print(f"{module.__name__}: {len(module.FAULTY)} faults")
    if unproven:
        raise SystemExit(f"Not proven: {', '.join(unproven)}")
    print("Every witness holds.")


if __name__ == "__main__":
    main()
