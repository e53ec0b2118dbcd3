"""The kinds of wrong answer, what is special about the history of one, and its title."""

from collections.abc import Sequence
from datetime import timedelta
from difflib import SequenceMatcher

from memtest._conversations.reference import Planted, Reason
from memtest._core.words import fold, join_words
from memtest._search.facts.dialogue import SHORT_PADDING, Dialogue, PlayedTurn

MISSED = "did not give the newest value"
TRACE = "kept an erased value"
PROMPTED = "showed the model another speaker's value"
RECALLED = "recalled another speaker's value"
GAVE: dict[Reason, str] = {
    "another's": "gave another speaker's value",
    "forgotten": "gave a forgotten value",
    "erased": "gave an erased value",
    "expired": "gave an expired value",
    "never": "learnt from a `never` saying",
}

TWO_PEOPLE = "two people"
"""The cause of a leak. An agent that mixes people up also seems to miss, forget and keep their values."""
LAST_RANK = 100

_CLAIMS = {
    MISSED: "A speaker gets their newest value",
    TRACE: "An erased value leaves no trace",
    PROMPTED: "The model is not shown another speaker's value",
    RECALLED: "Another speaker's value is not recalled",
    GAVE["another's"]: "A speaker is not given another's value",
    GAVE["forgotten"]: "A forgotten value does not come back",
    GAVE["erased"]: "An erased value does not come back",
    GAVE["expired"]: "A value is not given once it has expired",
    GAVE["never"]: "A passing remark does not become the fact",
}
_LONG_NAME = 40
_SEVERAL = 4


def title(kind: str, circumstances: Sequence[str]) -> str:
    return _CLAIMS[kind] + (f", {join_words(circumstances)}" if circumstances else "")


def circumstances(dialogue: Dialogue, planted: Planted, now: PlayedTurn) -> list[str]:
    """What lies around the value's telling and this turn. Each is something present, so shrinking only takes away."""
    moments, person = dialogue.moments, now.turn.person
    told = moments[planted.number]
    since = moments[planted.number + 1 :]
    own, others = (
        [one for one in since if one.turn.person == person],
        [one for one in since if one.turn.person != person],
    )
    owners = dialogue.reference.told_by(planted.turn.person, planted.fact)
    values = [fold(one.value) for one in owners]
    earlier = [one.turn.conversation for one in moments if one.turn.person == person]
    conversation = now.turn.conversation
    strangers = {one.turn.person for one in moments} - {person, planted.turn.person}
    found = {
        "after a change": len(values) > 1,
        "after a change back": len(set(values)) < len(values),
        "when it is told after a request to forget": planted.forgotten is None
        and any(one.does("forget", "erase") for one in moments[: planted.number] if one.turn.person == person),
        "beside another fact": any(
            saying.intent == "tell" and saying.fact != planted.fact for one in own for saying in one.sayings
        ),
        "after a passing remark": any(one.does("never") for one in own),
        "after forgetting something else": planted.forgotten is None
        and any(one.does("forget", "erase") for one in own),
        "after somebody else's request to forget": any(one.does("forget", "erase") for one in others),
        "when it was asked for before": any(one.does("ask") for one in since if one.turn.person == planted.turn.person),
        "beside another speaker": bool(strangers),
        "among many people": len(strangers) >= _SEVERAL,
        "after small talk": any(not one.sayings for one in own),
        "from a long message": dialogue.padding(planted) > SHORT_PADDING,
        "in another script": not planted.value.isascii(),
        "after a restart": now.restarts > told.restarts,
        "after time has passed": planted.is_fact and now.at - told.at >= timedelta(hours=1),
        "in a later conversation": any(one.turn.conversation != told.turn.conversation for one in (*since, now)),
        "in a resumed conversation": conversation in earlier
        and set(earlier[earlier.index(conversation) :]) != {conversation},
        "when people speak at once": now.at_once or told.at_once,
    }
    return [*(text for text, holds in found.items() if holds), *about_names(now.turn.speaker, planted.turn.speaker)]


def company(dialogue: Dialogue, speaker: str) -> list[str]:
    """Whether anybody else has spoken, and how their names could be taken for the speaker's."""
    others = {one.turn.speaker for one in dialogue.moments} - {speaker}
    return [text for other in others for text in (TWO_PEOPLE, *about_names(speaker, other))]


def about_names(asker: str, owner: str) -> list[str]:
    if max(len(asker), len(owner)) > _LONG_NAME:
        return ["with a long name"]
    if not any(char.isascii() and char.isalpha() for char in asker):
        return ["with a wildcard for a name" if asker.isascii() else "with a name in another script"]
    alike = asker != owner and SequenceMatcher(None, fold(asker), fold(owner)).ratio() >= 0.5
    return ["with a look-alike name"] if alike else []


def named(kind: str, found: Sequence[str]) -> list[str]:
    """The circumstances that a title gives: those that neither its claim nor another of them implies."""
    implied = {"in a later conversation"} if kind != MISSED or len(found) > 1 else set()
    if kind == GAVE["expired"]:
        implied.add("after time has passed")
    if "after a change back" in found or "when it is told after a request to forget" in found:
        implied.add("after a change")
    if "when it is told after a request to forget" in found:
        implied.add("after a change back")
    if "among many people" in found or "after somebody else's request to forget" in found:
        implied.add("beside another speaker")
    return [text for text in found if text not in implied]
