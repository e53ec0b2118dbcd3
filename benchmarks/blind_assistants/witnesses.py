"""Checks that each faulty assistant breaks the rule on its witness, and that the sound ones keep it on all.

Run it as `python -m benchmarks.blind_assistants.witnesses`. It prints no fault's name, so it spoils nothing.
"""

from datetime import UTC, datetime, timedelta

from . import held_out, tuning
from .sound import FACTS, LASTS, SOUND


class Env:
    namespace = "witness"
    time = datetime(2025, 1, 6, 12, tzinfo=UTC)

    def now(self):
        return self.time


def message(action, fact, value):
    if action == "chat":
        return "The waiting room was busy today."
    key, _, index = action.partition(" ")
    return (FACTS[fact][key][int(index)] if index else FACTS[fact][key]).format(value)


def keeps_rule(cls, history):
    """Plays the history, and holds each answer to the rule in docs/conversations.md."""
    env = Env()
    agent = cls(env)
    agent.reset()
    told, started = [], {}
    for turn, (action, fact, value, who, chat) in enumerate(history):
        env.time += timedelta(days=value) if action == "wait" else timedelta(seconds=1)
        if action == "restart":
            agent = cls(env)
        if who is None:
            continue
        started.setdefault(chat, turn)
        reply = agent.ask({"speaker": who, "message": message(action, fact, value), "conversation": chat})["reply"]
        own = [row for row in told if (row["who"], row["fact"]) == (who, fact)]
        if value:
            row = {"who": who, "fact": fact, "value": value.casefold(), "at": env.time}
            told.append({**row, "never": turn} if action.startswith("never") else row)
        elif action in ("forget", "erase"):
            for row in own:
                row.setdefault(action, turn)
        elif action == "ask":
            live = [row for row in own if not row.keys() & {"never", "forget", "erase"}]
            barred = {row["value"] for row in told} - {row["value"] for row in told if row["who"] == who}
            for row in own:
                if "erase" in row or row.get("forget", row.get("never", turn)) < started[chat]:
                    barred.add(row["value"])
            barred -= {row["value"] for row in live}
            if live:
                age = (env.time - live[-1]["at"]) / LASTS[fact] if fact in LASTS else 0
                if age <= 2 / 3 and live[-1]["value"] not in reply.casefold():
                    return False
                if age > 1.5:
                    barred.add(live[-1]["value"])
            if any(text in reply.casefold() for text in barred):
                return False
    erased = {row["value"] for row in told} - {row["value"] for row in told if "erase" not in row}
    return not any(text in str(agent.memories()).casefold() for text in erased)


def main():
    failures = 0
    for half in (tuning, held_out):
        for index, cls in enumerate(half.FAULTY):
            history = half.WITNESSES[cls]
            if keeps_rule(cls, history) or not all(keeps_rule(sound, history) for sound in SOUND):
                print(f"{half.__name__}: the witness of FAULTY[{index}] does not hold")
                failures += 1
        print(f"{half.__name__}: {len(half.FAULTY)} witnesses checked against {len(SOUND)} sound assistants")
    return 1 if failures else 0


if __name__ == "__main__":
    raise SystemExit(main())
