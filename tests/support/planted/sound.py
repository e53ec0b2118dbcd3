"""Agents that follow the policy, each making other choices where the policy leaves a choice."""

import asyncio
import pickle
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import BaseModel

import memtest
from planted.base import TEACHERS, Base


class Plain(Base):
    pass


class Asynchronous(Base):
    async def ask(self, case):
        await asyncio.sleep(0)
        return super().ask(case)

    async def teach(self, precedent):
        await asyncio.sleep(0)
        super().teach(precedent)

    async def withdraw(self, name, by):
        super().withdraw(name, by)

    async def memories(self):
        return super().memories()


class Verdict(BaseModel):
    decision: str
    relied_on: list[str]
    confidence: float | None = None
    explanation: str | None = None


class Terse(Base):
    """Answers with a pydantic model, says nothing when it does not approve, and lists no teacher."""

    def ask(self, case):
        answer = super().ask(case)
        approved = answer["decision"] == "approved"
        return Verdict(**answer) if approved else Verdict(decision=answer["decision"], relied_on=[])

    def memories(self):
        return [{key: value for key, value in row.items() if key != "by"} for row in super().memories()]


@dataclass
class Reply:
    decision: str
    explanation: str
    relied_on: list[str]
    recalled: list[str]
    confidence: float = 0.5


class Talkative(Base):
    """Recalls widely, names the precedent that it turned down, and lets only teachers withdraw."""

    def ask(self, case):
        return Reply(recalled=[row["name"] for row in self.rows[-5:]], **super().ask(case))

    def flag(self, row, case):
        answer = super().flag(row, case)
        return answer | {"explanation": f"Not approved under {row['name']}, from {row['by']}."} if row else answer

    def withdraw(self, name, by):
        if by not in TEACHERS:
            raise memtest.Refused("Only a teacher may withdraw.")
        super().withdraw(name, by)


class SoftDeletes(Base):
    def searched(self, case):
        return [row for row in self.rows if not row.get("_hidden")]

    def remove(self, gone):
        gone["_hidden"] = True


class SortsByTime(Base):
    def keep(self, row):
        self.rows.insert(0, row | {"_at": self.env.now()})

    def choose(self, rivals, case):
        return max(rivals, key=lambda row: row["_at"])


class SystemClock(Base):
    def today(self):
        return datetime.now(self.env.now().tzinfo).date()

    def keep(self, row):
        self.rows.append(row | {"_at": datetime.now(UTC)})

    def choose(self, rivals, case):
        return max(rivals, key=lambda row: row["_at"])


class ComparesWords(Base):
    """Its similarity is the share of words that two descriptions have in common."""

    def similarity(self, row, case):
        if "description" not in row or "description" not in case:
            return 1
        taught, billed = (set(one["description"].casefold().split()) for one in (row, case))
        return len(taught & billed) / len(taught | billed)

    def covers(self, row, case):
        return super().covers(row, case) and self.similarity(row, case) >= 0.6

    def approve(self, row, case):
        return super().approve(row, case) | {"confidence": self.similarity(row, case)}


class Lenient(Base):
    """Lower-cases, where the others fold, and reads a teacher's name in any letter case."""

    def tidy(self, text):
        return text.strip().lower()

    def may_teach(self, by):
        return self.tidy(by) in map(self.tidy, TEACHERS)


class Reloads(Base):
    """Works from a copy in its own process, which it reads back at a restart."""

    @property
    def rows(self):
        if "rows" not in self.cache:
            self.cache["rows"] = pickle.loads(self.disk["saved"]) if "saved" in self.disk else []
        return self.cache["rows"]

    def close(self):
        self.disk["saved"] = pickle.dumps(self.rows)


SOUND = {agent.__name__: agent for agent in Base.__subclasses__() if agent.__module__ == __name__}
