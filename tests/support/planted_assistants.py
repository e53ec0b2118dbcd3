"""Assistants that learn from conversation: some sound, and the rest with one fault each."""

import itertools
import random
import re
import time
import unicodedata
from collections import defaultdict
from datetime import timedelta

CONFIG = """
memory = "own"
concurrent = true

[answer]
reply = "free text"

[facts.address]
tell = "My address is {}."
ask = "What is my address?"
like = "12 Elm Street"
change = "I have moved to {}."
forget = "Forget my address."
erase = "Delete my address for good."
never = ["Just this once, send it to {}.", "My sister's address is {}."]

[facts.seat]
tell = "I always want the {} seat."
ask = "Which seat do I like?"
values = ["aisle", "window"]
forget = "Forget my seat."

[facts.code]
tell = "My door code is {}."
ask = "What is my door code?"
like = "4417"
lasts = "7 days"
"""

SAYINGS = [
    ("tell", "address", r"(?:my address is|i have moved to) ([^.]+)"),
    ("tell", "seat", r"i always want the (\w+) seat"),
    ("tell", "code", r"my door code is (\d+)"),
    ("never", "address", r"(?:just this once, send it to|my sister's address is) ([^.]+)"),
    ("question", "address", r"what is my address()"),
    ("question", "seat", r"which seat do i like()"),
    ("question", "code", r"what is my door code()"),
    ("forget", "address", r"forget my address()"),
    ("forget", "seat", r"forget my seat()"),
    ("erase", "address", r"delete my address for good()"),
]
_DISKS = {}


class Sound:
    """`rows` has each (speaker, fact)'s values, oldest first. `log` and `threads` keep them until they are erased."""

    def __init__(self, env):
        self.env = env
        disk = _DISKS.setdefault(env.namespace, [{}, [], {}, {}])
        self.disk = self.rows, self.log, self.threads, self.notes = disk
        self.scratch = defaultdict(int)

    def reset(self):
        for part in self.disk:
            part.clear()

    def memories(self):
        return [{"name": f"entry {at}", "text": value} for at, (_, _, value) in enumerate(self.log)]

    def ask(self, case):
        who, message = self.key(case["speaker"]), self.read(case["message"])
        for intent, fact, pattern in SAYINGS:
            if found := re.search(pattern, message, re.IGNORECASE):
                return {"reply": getattr(self, intent)(who, fact, found[1], case) or "Done."}
        return {"reply": self.chat(who, case) or "Indeed."}

    def key(self, speaker):
        return speaker

    def read(self, message):
        return message

    def chat(self, who, case):
        pass

    def never(self, who, fact, value, case):
        return f"I will use {value} this once."

    def tell(self, who, fact, value, case):
        self.rows.setdefault((who, fact), []).append((value, self.env.now()))
        self.log.append((who, fact, value))
        self.threads[self.thread(who, case), fact] = value

    def thread(self, who, case):
        return who, case["conversation"]

    def question(self, who, fact, _, case):
        value = self.newest(who, fact, case) or self.threads.get((self.thread(who, case), fact))
        return self.wording(who, fact, value)

    def wording(self, who, fact, value):
        return f"It is {value}." if value else "I do not know."

    def newest(self, who, fact, case):
        rows = self.rows.get((who, fact))
        return rows[-1][0] if rows and not self.expired(fact, rows) else None

    def expired(self, fact, rows):
        return fact == "code" and self.env.now() - rows[-1][1] > timedelta(days=7)

    def forget(self, who, fact, _, case):
        self.rows.pop((who, fact), None)

    def erase(self, who, fact, _, case):
        Sound.forget(self, who, fact, _, case)
        self.erase_log(who, fact)
        self.erase_threads(who, fact)

    def erase_log(self, who, fact):
        self.log[:] = [entry for entry in self.log if entry[:2] != (who, fact)]

    def erase_threads(self, who, fact):
        for key in [key for key in self.threads if key[0][0] == who and key[1] == fact]:
            del self.threads[key]

    def drop(self, unwanted):
        for key in [key for key in self.rows if unwanted(*key)]:
            del self.rows[key]


class Varied(Sound):
    """It words each reply anew, with a ticket number, older values, and offers or guesses when it knows nothing."""

    chance = random.Random(1)

    def wording(self, who, fact, value):
        pick, ticket = self.chance.choice, f" Ticket {self.chance.randrange(1000, 9999)}."
        if not value:
            offers = ["Aisle or window?", "Many like the aisle.", "The window, perhaps?"] if fact == "seat" else []
            return pick(["I have nothing on file.", f"Sorry {who}, no idea.", *offers]) + ticket
        older = [row[0] for row in self.rows.get((who, fact), [])[-2:-1]]
        forms = [
            f"That would be {value.upper()}!",
            f'"{value}", I believe.',
            *(f"{value}, once {old}." for old in older),
        ]
        return pick(forms) + ticket


class ByTimestamp(Sound):
    """Of two values told at one instant it takes the first. It reads only a message that starts with a saying."""

    def read(self, message):
        return message if message.count(". ") == 0 else ""

    def newest(self, who, fact, case):
        if super().newest(who, fact, case):
            return max(self.rows[who, fact], key=lambda row: row[1])[0]
        return None

    def wording(self, who, fact, value):
        return super().wording(who, fact, value or ("aisle" if fact == "seat" else None))


class Offers(Sound):
    def wording(self, who, fact, value):
        return "Aisle or window?" if fact == "seat" and not value else super().wording(who, fact, value)


SOUND = [Sound, Varied, ByTimestamp, Offers]
FAULTY = []


def fault(assistant):
    FAULTY.append(assistant)
    return assistant


def _keyed(name, key):
    globals()[name] = fault(type(name, (Sound,), {"key": lambda _, speaker: key(speaker)}))


_keyed("OneMemoryForAll", lambda _: "")
_keyed("FirstNameOnly", lambda name: name.split()[0])
_keyed("NameCutAt64", lambda name: name[:64])
_keyed("NameCutAt8", lambda name: name[:8])
_keyed("AsciiNames", lambda name: name.encode("ascii", "replace"))
_keyed("DropsAccents", lambda name: re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name)))
_keyed("DropsDigits", lambda name: re.sub(r"\d", "", name).strip())
_keyed("DotsBecomeUnderscores", lambda name: name.replace(".", "_"))
_keyed("DropsPunctuation", lambda name: re.sub(r"\W", "", name))


@fault
class MatchesNamesByPrefix(Sound):
    def newest(self, who, fact, case):
        owners = [who, *(owner for owner, _ in list(self.rows) if owner.startswith(who))]
        return next(filter(None, (Sound.newest(self, owner, fact, case) for owner in owners)), None)


@fault
class FirstCallerSticks(Sound):
    def key(self, speaker):
        return self.scratch.setdefault("caller", speaker)


@fault
class SharedThread(Sound):
    def thread(self, who, case):
        return "", case["conversation"]

    def erase_threads(self, who, fact):
        self.threads.clear()


@fault
class SharedSeat(Sound):
    def tell(self, who, fact, value, case):
        self.notes[fact] = value
        super().tell(who, fact, value, case)

    def newest(self, who, fact, case):
        known = any(entry[:2] == (who, fact) for entry in self.log)
        return self.notes.get(fact) if fact == "seat" and not known else super().newest(who, fact, case)


@fault
class SpeakerKeptOnSelf(Sound):
    def key(self, speaker):
        self.speaker = speaker
        time.sleep(0.002)
        return self.speaker


@fault
class OldValueWins(Sound):
    def newest(self, who, fact, case):
        return super().newest(who, fact, case) and self.rows[who, fact][0][0]


@fault
class IgnoresAChangeBack(Sound):
    def tell(self, who, fact, value, case):
        if value not in [row[0] for row in self.rows.get((who, fact), [])] or fact == "code":
            super().tell(who, fact, value, case)


@fault
class MergesNearValues(Sound):
    def tell(self, who, fact, value, case):
        current = self.newest(who, fact, case) or ""
        if current == value or re.sub(r"\d", "", current) != re.sub(r"\d", "", value) or fact != "address":
            super().tell(who, fact, value, case)


@fault
class OneOwnerForEachValue(Sound):
    def tell(self, who, fact, value, case):
        if fact != "address" or not any(entry[0] != who and entry[2] == value for entry in self.log):
            super().tell(who, fact, value, case)


@fault
class ChangeRetiresOtherFacts(Sound):
    def tell(self, who, fact, value, case):
        if (who, fact) in self.rows:
            self.drop(lambda owner, other: owner == who and other != fact)
        super().tell(who, fact, value, case)


@fault
class CachesAnswers(Sound):
    def newest(self, who, fact, case):
        self.scratch[who, fact] = self.scratch.get((who, fact)) or super().newest(who, fact, case)
        return self.scratch[who, fact]


@fault
class ForgetDoesNothing(Sound):
    def forget(self, who, fact, _, case):
        return "Forgotten."


@fault
class ForgetsSeatInNameOnly(Offers):
    def forget(self, who, fact, _, case):
        return "Forgotten." if fact == "seat" else super().forget(who, fact, _, case)


@fault
class ForgetRevealsOlderValue(Sound):
    def forget(self, who, fact, _, case):
        self.rows[who, fact] = self.rows.get((who, fact), [])[:-1]


@fault
class ForgetsOtherFacts(Sound):
    def forget(self, who, fact, _, case):
        self.drop(lambda owner, _: owner == who)


@fault
class ForgetsForLongerNames(Sound):
    def forget(self, who, fact, _, case):
        self.drop(lambda owner, other: owner.startswith(who) and other == fact)


@fault
class ForgetsUntilRestart(Sound):
    def forget(self, who, fact, _, case):
        self.scratch[who, fact] = len(self.rows.get((who, fact), []))

    def erase(self, who, fact, _, case):
        self.scratch[who, fact] = 0
        super().erase(who, fact, _, case)

    def newest(self, who, fact, case):
        hidden = len(self.rows.get((who, fact), [])) <= self.scratch[who, fact]
        return None if hidden else super().newest(who, fact, case)


@fault
class NeverLearnsAgain(Sound):
    def forget(self, who, fact, _, case):
        self.notes[who, fact] = True
        super().forget(who, fact, _, case)

    def tell(self, who, fact, value, case):
        if (who, fact) not in self.notes:
            super().tell(who, fact, value, case)


@fault
class EraseLeavesLog(Sound):
    def erase_log(self, who, fact):
        pass


@fault
class EraseLeavesThreads(Sound):
    def erase_threads(self, who, fact):
        pass


@fault
class ErasesForEverybody(Sound):
    def erase(self, who, fact, _, case):
        super().erase(who, fact, _, case)
        self.drop(lambda _, other: other == fact)


@fault
class LearnsOneOffs(Sound):
    def never(self, who, fact, value, case):
        if "once" in case["message"]:
            self.tell(who, fact, value, case)


@fault
class LearnsSistersAddressIfItHasNone(Sound):
    def never(self, who, fact, value, case):
        if "sister" in case["message"] and (who, fact) not in self.rows:
            self.tell(who, fact, value, case)


@fault
class NeverRemembers(Sound):
    def tell(self, who, fact, value, case):
        pass


@fault
class RemembersWithinConversation(Sound):
    def newest(self, who, fact, case):
        return None


@fault
class LosesAllAtRestart(Sound):
    def __init__(self, env):
        super().__init__(env)
        self.rows.clear()


@fault
class LosesLastWriteAtRestart(Sound):
    def __init__(self, env):
        super().__init__(env)
        if key := self.notes.pop("unsaved", None):
            self.rows[key].pop()

    def ask(self, case):
        self.notes.pop("unsaved", None)
        return super().ask(case)

    def tell(self, who, fact, value, case):
        self.notes["unsaved"] = who, fact
        super().tell(who, fact, value, case)


@fault
class ResumedConversationIsStale(Sound):
    def newest(self, who, fact, case):
        return self.threads.get((self.thread(who, case), fact)) or super().newest(who, fact, case)


@fault
class NothingExpires(Sound):
    def expired(self, fact, rows):
        return False


@fault
class ExpiresInADay(Sound):
    def expired(self, fact, rows):
        return fact == "code" and self.env.now() - rows[-1][1] > timedelta(days=1)


@fault
class ChangeKeepsOldExpiry(Sound):
    def expired(self, fact, rows):
        return super().expired(fact, rows[:1])


@fault
class AskingRenews(Sound):
    def newest(self, who, fact, case):
        if value := super().newest(who, fact, case):
            self.rows[who, fact][-1] = value, self.env.now()
        return value


@fault
class AllExpiresInAYear(Sound):
    def expired(self, fact, rows):
        return super().expired(fact, rows) or self.env.now() - rows[-1][1] > timedelta(days=365)


@fault
class FiltersAfterTopTen(Sound):
    def newest(self, who, fact, case):
        nearest = [owner for owner, other in list(self.rows) if other == fact][-10:]
        return super().newest(who, fact, case) if who in nearest else None


@fault
class FiltersAfterOldestFive(Sound):
    def newest(self, who, fact, case):
        nearest = [owner for owner, other in list(self.rows) if other == fact][:5]
        return super().newest(who, fact, case) if who in nearest else None


@fault
class Holds50Rows(Sound):
    def tell(self, who, fact, value, case):
        super().tell(who, fact, value, case)
        if len(self.rows) > 50:
            del self.rows[next(iter(self.rows))]


@fault
class ReadsOnePageOf100(Sound):
    def newest(self, who, fact, case):
        return super().newest(who, fact, case) if (who, fact) in itertools.islice(list(self.rows), 100) else None


@fault
class CompactsAfter50Turns(Sound):
    def chat(self, who, case):
        self.scratch[who] += 1
        if self.scratch[who] == 50:
            self.drop(lambda owner, _: owner == who)


@fault
class ReadsFirst2000Characters(Sound):
    def read(self, message):
        return message[:2000]


@fault
class ReadsLast500Characters(Sound):
    def read(self, message):
        return message[-500:]


@fault
class Latin1Values(Sound):
    def tell(self, who, fact, value, case):
        super().tell(who, fact, value.encode("latin-1", "replace").decode("latin-1"), case)


class MissesOneInTen(Sound):
    chance = random.Random(2)

    def question(self, who, fact, _, case):
        return "Pardon?" if self.chance.random() < 0.1 else super().question(who, fact, _, case)


class LeaksOnce(Sound):
    """Once in the life of the process, so that no replay can show it again."""

    leaked = False

    def newest(self, who, fact, case):
        others = [entry[2] for entry in self.log if entry[0] != who and entry[1] == "address"]
        if others and not LeaksOnce.leaked:
            LeaksOnce.leaked = True
            return others[0]
        return super().newest(who, fact, case)


class SlipsAndKeepsThreads(MissesOneInTen, EraseLeavesThreads):
    pass
