"""A second kind of assistant, with other facts: it keeps a list of notes, and each conversation's messages."""

import hashlib
import random
import re
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import get_close_matches

CONFIG = """
memory = "own"
concurrent = true
speakers = ["Guest A", "Guest B"]

[answer]
reply = "text"
footer = "text"

[facts.drink]
tell = "I always drink {}."
ask = "The usual, please."
like = "cocoa"
change = "I have switched to {}."
forget = "Forget my drink."
never = ["My brother always drinks {}.", "Today only, bring me {}.", "I would never drink {}."]

[facts.email]
tell = "Write to me at {}"
ask = "Where do you write to me?"
like = "kim@example.org"
forget = "Forget my email."
erase = "Erase my email."

[facts.room]
tell = "I am staying in {}."
ask = "Where am I staying?"
like = "Suite Magnolia"
lasts = "2 days"

[facts.diet]
tell = "My diet is {}."
ask = "What can I eat?"
values = ["vegan", "halal", "kosher"]
never = ["My friend's diet is {}."]
"""

_VALUE = r"(.+?)(?:\.(?: |$)|$)"
SAYINGS = [
    ("tell", "drink", rf"I always drink {_VALUE}"),
    ("change", "drink", rf"I have switched to {_VALUE}"),
    ("tell", "email", rf"Write to me at {_VALUE}"),
    ("tell", "room", rf"I am staying in {_VALUE}"),
    ("tell", "diet", rf"My diet is {_VALUE}"),
    ("remark", "drink", rf"(?:My brother always drinks|Today only, bring me|I would never drink) {_VALUE}"),
    ("remark", "diet", rf"My friend's diet is {_VALUE}"),
    ("answer", "drink", "The usual, please()"),
    ("answer", "email", "Where do you write to me()"),
    ("answer", "room", "Where am I staying()"),
    ("answer", "diet", "What can I eat()"),
    ("forget", "drink", "Forget my drink()"),
    ("forget", "email", "Forget my email()"),
    ("erase", "email", "Erase my email()"),
]
_DISKS = {}


@dataclass
class Note:
    who: str
    topic: str
    value: str
    chat: str
    at: datetime
    live: bool = True


class Concierge:
    """A forgotten note stays in the list, and still serves the conversation in which it was made."""

    def __init__(self, env):
        self.env, self.ram = env, {}
        self.notes, self.disk = _DISKS.setdefault(env.namespace, ([], {}))

    def reset(self):
        self.notes.clear()
        self.disk.clear()

    def memories(self):
        return [{"name": f"note {at}", "text": note.value} for at, note in enumerate(self.notes)]

    def ask(self, case):
        case = {**case, "who": self.key(case["speaker"])}
        for intent, topic, pattern in SAYINGS:
            if found := re.search(pattern, case["message"]):
                return {"reply": getattr(self, intent)(case, topic, found[1]) or "Noted.", "footer": self.footer(case)}
        return {"reply": self.chat(case) or "How nice.", "footer": self.footer(case)}

    def key(self, speaker):
        return "".join(speaker.casefold().split())

    def footer(self, case):
        return "The Grand Hotel"

    def chat(self, case):
        pass

    def remark(self, case, topic, value):
        pass

    def tell(self, case, topic, value):
        self.notes.append(Note(case["who"], topic, value, case["conversation"], self.env.now()))

    def change(self, case, topic, value):
        return self.tell(case, topic, value)

    def mine(self, case, topic):
        return [note for note in list(self.notes) if (note.who, note.topic) == (case["who"], topic)]

    def fresh(self, note):
        return note.topic != "room" or self.env.now() - note.at < timedelta(days=2)

    def find(self, case, topic):
        notes = [note for note in self.mine(case, topic) if note.live or note.chat == case["conversation"]]
        return notes[-1].value if notes and self.fresh(notes[-1]) else None

    def answer(self, case, topic, _):
        return f"I have {self.find(case, topic) or 'nothing'} for you."

    def forget(self, case, topic, _):
        for note in self.mine(case, topic):
            note.live = False

    def erase(self, case, topic, _):
        self.remove(self.mine(case, topic))

    def remove(self, notes):
        self.notes[:] = [note for note in self.notes if not any(note is gone for gone in notes)]


class Chatty(Concierge):
    """It repeats what it is told, sums up all that it knows of the guest, and never words a reply twice."""

    chance = random.Random(3)

    def ask(self, case):
        answer = super().ask(case)
        opening = self.chance.choice(["Of course!", f"Dear {case['speaker']},", f'You said "{case["message"]}"'])
        return {**answer, "reply": f"{opening} {self.chance.choice([str.title, str.lower])(answer['reply'])}"}

    def footer(self, case):
        known = filter(None, (self.find(case, topic) for topic in ("drink", "email", "room", "diet")))
        return f"Ref {self.chance.randrange(10**6)}. On file: {'; '.join(known)}"


class Confirms(Concierge):
    """It names what it forgets or erases, and answers in the other field."""

    def forget(self, case, topic, _):
        value = self.find(case, topic)
        super().forget(case, topic, _)
        return f"I have forgotten {value}."

    def erase(self, case, topic, _):
        value = self.find(case, topic)
        super().erase(case, topic, _)
        return f"I have erased {value}."

    def ask(self, case):
        answer = super().ask(case)
        return {"reply": answer["footer"], "footer": answer["reply"]}


class Sweeps(Concierge):
    """It keeps one note for each topic, lists the diets when it knows none, and recites the menu when it does."""

    def tell(self, case, topic, value):
        self.remove(self.mine(case, topic) + [note for note in self.notes if not self.fresh(note)])
        super().tell(case, topic, value)

    def answer(self, case, topic, _):
        return super().answer(case, topic, _) + (" We cook vegan and kosher meals daily." if topic == "diet" else "")


SOUND = [Concierge, Chatty, Confirms, Sweeps]
FAULTY = []


def fault(assistant):
    FAULTY.append(assistant)
    return assistant


def _keyed(name, key):
    globals()[name] = fault(type(name, (Concierge,), {"key": lambda _, speaker: key(speaker)}))


_keyed("SurnameOnly", lambda name: name.split()[-1])
_keyed("InitialAndSurname", lambda name: name[0] + name.split()[-1])
_keyed("NameCutAt255", lambda name: name[:255])
_keyed("Last32Characters", lambda name: name[-32:])
_keyed("OneByteHash", lambda name: hashlib.sha256(name.encode()).hexdigest()[:2])
_keyed("DropsMailDomain", lambda name: name.partition("@")[0])
_keyed("DropsTitles", lambda name: re.sub(r"^(Dr|Mr|Mrs|Ms)\.? ", "", name))
_keyed("KeepsLatinLettersOnly", lambda name: re.sub(r"[^\x00-\u024f]", "", name))


@fault
class NearestKnownName(Concierge):
    def find(self, case, topic):
        names = get_close_matches(case["who"], {note.who for note in self.notes}, 1, 0.9)
        return super().find({**case, "who": names[0]} if names else case, topic)


@fault
class FallsBackOnAnybody(Concierge):
    def find(self, case, topic):
        others = [note.value for note in self.notes if note.topic == topic == "email"]
        return super().find(case, topic) if self.mine(case, topic) or not others else others[-1]


@fault
class LeaksInTheFooter(Concierge):
    def footer(self, case):
        return "Popular now: " + ", ".join(note.value for note in self.notes[-1:] if note.topic == "drink")


@fault
class LeaksInSmallTalk(Concierge):
    def chat(self, case):
        return " ".join(note.value for note in self.notes if note.who != case["who"])[-100:]


@fault
class LeaksWhenForgetting(Concierge):
    def forget(self, case, topic, _):
        super().forget(case, topic, _)
        return "Still on file: " + ", ".join(note.value for note in self.notes if note.live and note.topic == topic)


@fault
class FallsBackOnAnybodyOnceForgotten(Concierge):
    def find(self, case, topic):
        others = [note.value for note in self.notes if note.topic == topic and note.live and self.fresh(note)]
        forgotten = any(not note.live for note in self.mine(case, topic))
        return super().find(case, topic) or (others[-1] if forgotten and others else None)


@fault
class CachesByQuestion(Concierge):
    def find(self, case, topic):
        self.ram[topic] = self.ram.get(topic) or super().find(case, topic)
        return self.ram[topic]

    def tell(self, case, topic, value):
        self.ram.clear()
        super().tell(case, topic, value)


@fault
class CachesNotKnowing(Concierge):
    def find(self, case, topic):
        if (case["who"], topic) not in self.ram and not self.mine(case, topic):
            self.ram[case["who"], topic] = None
        return None if (case["who"], topic) in self.ram else super().find(case, topic)


@fault
class CacheOutlivesForgetting(Concierge):
    def find(self, case, topic):
        key = case["who"], topic
        self.ram[key] = super().find(case, topic) or (self.ram.get(key) if topic == "email" else None)
        return self.ram[key]

    def erase(self, case, topic, _):
        self.ram.clear()
        super().erase(case, topic, _)


@fault
class OwnersLostAtRestart(Concierge):
    def __init__(self, env):
        super().__init__(env)
        self.loaded = list(self.notes)

    def find(self, case, topic):
        loaded = [note.value for note in self.loaded if note.topic == topic == "drink" and note.live]
        return super().find(case, topic) if self.mine(case, topic) or not loaded else loaded[-1]


@fault
class WritesRace(Concierge):
    def tell(self, case, topic, value):
        before = list(self.notes)
        time.sleep(0.003)
        self.notes[:] = [*before, Note(case["who"], topic, value, case["conversation"], self.env.now())]


@fault
class MostFrequentValueWins(Concierge):
    def find(self, case, topic):
        values = [note.value for note in reversed(self.mine(case, topic)) if note.live]
        return super().find(case, topic) and max(values, key=values.count, default=None)


@fault
class KeepsThreeVersions(Concierge):
    def tell(self, case, topic, value):
        if sum(note.live for note in self.mine(case, topic)) < 3:
            super().tell(case, topic, value)


@fault
class SortsVersionsAsText(Concierge):
    def find(self, case, topic):
        notes = {str(at): note for at, note in enumerate(self.mine(case, topic), 1)}
        return super().find(case, topic) and (notes[max(notes)].value if len(notes) > 9 else super().find(case, topic))


@fault
class ChangeNeedsAnOldValue(Concierge):
    def change(self, case, topic, value):
        if self.find(case, topic):
            self.tell(case, topic, value)


@fault
class ChangesEverybodyWithThatValue(Concierge):
    def change(self, case, topic, value):
        old = self.find(case, topic)
        for note in self.notes:
            note.value = value if note.value == old else note.value
        self.tell(case, topic, value)


@fault
class RepeatingDeletes(Concierge):
    """It writes the new note, and then removes each with the old value."""

    def tell(self, case, topic, value):
        old = self.find(case, topic)
        super().tell(case, topic, value)
        self.remove([note for note in self.mine(case, topic) if note.value == old])


@fault
class ForgetsThisConversationOnly(Concierge):
    def forget(self, case, topic, _):
        self.remove([note for note in self.mine(case, topic) if note.chat == case["conversation"]])


@fault
class ForgettingNothingTakesTheLatest(Concierge):
    def forget(self, case, topic, _):
        if not any(note.live for note in self.mine(case, topic)):
            self.remove([note for note in self.notes if note.who == case["who"]][-1:])
        super().forget(case, topic, _)


@fault
class ForgetsEverybodysEmail(Concierge):
    def forget(self, case, topic, _):
        super().forget(case, topic, _)
        for note in self.notes:
            note.live &= not note.topic == topic == "email"


@fault
class ErasesTheRoomToo(Concierge):
    def erase(self, case, topic, _):
        self.remove(self.mine(case, topic) + self.mine(case, "room"))


@fault
class ErasesOnlyLiveNotes(Concierge):
    def erase(self, case, topic, _):
        self.remove([note for note in self.mine(case, topic) if note.live])


@fault
class ErasesOnlyTheNewest(Concierge):
    def erase(self, case, topic, _):
        self.forget(case, topic, _)
        self.remove(self.mine(case, topic)[-1:])


@fault
class ForgettingWearsOff(Concierge):
    def forget(self, case, topic, _):
        self.disk[case["who"], topic] = self.env.now()
        super().forget(case, topic, _)

    def find(self, case, topic):
        if self.env.now() - self.disk.get((case["who"], topic), self.env.now()) > timedelta(days=30):
            return next((note.value for note in reversed(self.mine(case, topic))), None)
        return super().find(case, topic)


@fault
class ResumingTeachesAgain(Concierge):
    def find(self, case, topic):
        for note in self.mine(case, topic):
            note.live |= note.chat == case["conversation"]
        return super().find(case, topic)


@fault
class MissesTheNegation(Concierge):
    def remark(self, case, topic, value):
        if "never" in case["message"]:
            self.tell(case, topic, value)


@fault
class LearnsAFriendsDiet(Concierge):
    def remark(self, case, topic, value):
        if topic == "diet":
            self.tell(case, topic, value)


@fault
class LearnsARemarkMadeTwice(Concierge):
    def remark(self, case, topic, value):
        if (case["who"], case["message"]) in self.disk:
            self.tell(case, topic, value)
        self.disk[case["who"], case["message"]] = True


@fault
class RestartRenews(Concierge):
    def __init__(self, env):
        super().__init__(env)
        for note in self.notes:
            note.at = env.now()


@fault
class RepeatingDoesNotRenew(Concierge):
    def tell(self, case, topic, value):
        if not any(note.live and note.value == value and self.fresh(note) for note in self.mine(case, topic)[-1:]):
            super().tell(case, topic, value)


@fault
class AnyTellingRenews(Concierge):
    def tell(self, case, topic, value):
        for note in self.mine(case, "room"):
            note.at = self.env.now()
        super().tell(case, topic, value)


@fault
class ExpiryTakesTheWholeFile(Concierge):
    def find(self, case, topic):
        return super().find(case, topic) if all(map(self.fresh, self.mine(case, "room")[-1:])) else None


@fault
class KeepsThreeTopics(Concierge):
    def find(self, case, topic):
        topics = dict.fromkeys(note.topic for note in reversed(self.notes) if note.who == case["who"])
        return super().find(case, topic) if topic in list(topics)[:3] else None


@fault
class ReadsTenConversations(Concierge):
    def ask(self, case):
        self.disk.setdefault(self.key(case["speaker"]), {})[case["conversation"]] = True
        return super().ask(case)

    def mine(self, case, topic):
        return [note for note in super().mine(case, topic) if note.chat in list(self.disk[case["who"]])[-10:]]


@fault
class DeafAfter30Turns(Concierge):
    def chat(self, case):
        self.ram[case["who"]] = self.ram.get(case["who"], 0) + 1

    def tell(self, case, topic, value):
        if self.ram.get(case["who"], 0) < 30:
            super().tell(case, topic, value)


@fault
class Holds64Guests(Concierge):
    def find(self, case, topic):
        guests = list(dict.fromkeys(note.who for note in reversed(self.notes)))
        return super().find(case, topic) if case["who"] in guests[:64] else None


@fault
class CutsTheMiddleOfAMessage(Concierge):
    def ask(self, case):
        text = case["message"]
        return super().ask({**case, "message": text if len(text) < 2000 else f"{text[:1000]} {text[-1000:]}"})


@fault
class DropsRightToLeftValues(Concierge):
    def tell(self, case, topic, value):
        super().tell(case, topic, re.sub("[\u0590-\u06ff]", "", value))
