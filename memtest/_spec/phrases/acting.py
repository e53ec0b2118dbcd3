"""The Given and When sentences about the agent, its memory and its clock."""

import re
from collections.abc import Callable, Sequence
from datetime import date, time
from typing import cast

from memtest._core import limits
from memtest._core.agents import Precedent
from memtest._core.errors import SpecError
from memtest._core.values import Value
from memtest._core.words import pluralize
from memtest._core.workflow import Workflow
from memtest._spec.grammar import MatchedStep, Sentence, fields_table, pairs_text, quote, read_name, unquote, value_text
from memtest._spec.phrase import AnyPhrase, M, Phrase, fixed_phrase
from memtest._spec.samples import NAME, precedent, samples, teacher
from memtest._spec.tmp_actions import (
    Ask,
    AskUsual,
    DefineUsual,
    MemoryOutage,
    NewConversation,
    Restart,
    Say,
    SetToday,
    StartEmpty,
    Teach,
    TeachFile,
    TeachFiller,
    TimePasses,
    Unit,
    Upgrade,
    Withdraw,
)
from memtest._spec.values import read_zone

COUNT = r"\d{1,3}(?:,\d{3}){1,4}|\d\d?(?:,\d\d){1,4},\d{3}|\d{1,15}"


def _with_cases(make: Callable[[Workflow], Sequence[M]]) -> Callable[[Workflow], Sequence[M]]:
    return lambda workflow: make(workflow) if workflow.fields else []


def with_precedents(make: Callable[[Workflow], Sequence[M]]) -> Callable[[Workflow], Sequence[M]]:
    return lambda workflow: make(workflow) if workflow.precedent else []


def count_of(text: str) -> int:
    return 1 if text.lower() in ("a", "an", "one") else int(text.replace(",", ""))


def _read_today(step: MatchedStep) -> SetToday:
    day = cast(date, step.value(step["day"], "date"))
    if not 1900 <= day.year <= 2999:
        raise SpecError(f"The clock cannot be set to the year {day.year}.", "Use 1900 to 2999.", at=step["day"])
    zone = read_zone(unquote(step["zone"])) if step["zone"] else None
    return SetToday(day, _read_time(unquote(step["time"])) if step["time"] else None, zone)


def _read_time(text: str) -> time:
    if found := re.fullmatch(r"(?i)(\d\d?)(?:[:.]([0-5]\d))? ?([ap])\.?m\.?", text):
        if 1 <= int(found[1]) <= 12:
            return time(int(found[1]) % 12 + 12 * (found[3].lower() == "p"), int(found[2] or 0))
    elif (found := re.fullmatch(r"(\d\d?)[:.]([0-5]\d)", text)) and int(found[1]) < 24:
        return time(int(found[1]), int(found[2]))
    raise SpecError(
        f'"{text}" is not a time of day.', 'Write it as HH:MM, such as "at 09:30" or "at 17:00 in UTC".', at=text
    )


def _write_today(action: SetToday, workflow: Workflow) -> Sentence:
    at = f" at {action.at:%H:%M}" if action.at else ""
    return Sentence(f"today is {value_text(action.day, workflow)}{at}" + (f" in {action.zone}" if action.zone else ""))


def _case(step: MatchedStep) -> dict[str, Value]:
    return step.fields(step.workflow.fields, f"the {step.workflow.case}")


def _read_teach(step: MatchedStep) -> Teach:
    fields = step.fields(step.workflow.precedent, "a precedent")
    return Teach((Precedent(read_name(step["name"]), read_name(step["who"]), fields),), may_refuse=bool(step["tries"]))


def _write_teach(action: Teach, workflow: Workflow) -> Sentence:
    (one,) = action.precedents
    verb = "tries to teach" if action.may_refuse else "teaches"
    table = fields_table(one.fields, workflow.precedent, workflow)
    return Sentence(f"{quote(one.by)} {verb} the agent {quote(one.name)}:", table)


def _read_file(step: MatchedStep) -> TeachFile:
    from memtest._precedents.precedent_sheets import read_precedents

    return TeachFile(
        read_precedents(step.file(step["file"]), step.workflow, read_name(step["who"])), file=read_name(step["file"])
    )


def _read_filler(step: MatchedStep) -> TeachFiller:
    count = count_of(step["count"])
    if not 1 <= count <= limits.FILLER_PRECEDENTS:
        raise SpecError(
            f"memtest cannot make {count:,} unrelated precedents.",
            f"The limit is {limits.FILLER_PRECEDENTS:,}, and the least is 1.",
            at=step["count"],
        )
    if "text" not in step.workflow.precedent.values():
        raise SpecError(
            "Unrelated precedents differ in their text, and this workflow's precedents have none.",
            "Declare a text field under [precedent] in memtest.toml, or teach from a file.",
        )
    return TeachFiller(read_name(step["who"]), count)


def _read_usual(step: MatchedStep) -> AskUsual:
    pairs = step.pairs(step["changes"], step.workflow.fields, f"the {step.workflow.case}")
    changes = {name: value for name, value in pairs.items() if value is not None}
    return AskUsual(changes, tuple(name for name in pairs if name not in changes))


def _write_usual(action: AskUsual, workflow: Workflow) -> Sentence:
    changes = pairs_text(action.changes, workflow, action.removed)
    return Sentence(f"the agent receives the usual {workflow.case}" + (f" but with {changes}" if changes else ""))


PHRASES: tuple[AnyPhrase, ...] = (
    fixed_phrase(StartEmpty(), "the agent starts with an empty memory", "Always so; this says it aloud."),
    Phrase(
        SetToday,
        ("today is DATE [at HH:MM] [in ZONE]",),
        "Sets the clock. Without a time it is 12:00; without a zone, the zone stays.",
        r"today is (?P<day>.+?)(?:,? at (?P<time>.+?))?(?:,? in (?P<zone>.+))?",
        _read_today,
        _write_today,
        lambda w: [SetToday(w.today), SetToday(w.today, time(9, 30), "Asia/Kolkata")],
    ),
    Phrase(
        TimePasses,
        ("N minutes / hours / days / weeks / months pass",),
        "Moves the clock on. Days, weeks and months follow the calendar.",
        rf"(?P<count>{COUNT}|an?|one) (?P<unit>minute|hour|day|week|month)s? pass(?:es)?",
        lambda step: TimePasses(count_of(step["count"]), cast(Unit, step["unit"].casefold())),
        lambda action, _: Sentence(
            f"{pluralize(action.count, action.unit)} {'passes' if action.count == 1 else 'pass'}"
        ),
        lambda _: [TimePasses(14, "day"), TimePasses(1, "month")],
    ),
    Phrase(
        DefineUsual,
        ("the usual CASE is:",),
        "Describes the case that later steps send, whole or with a change.",
        r"the usual <case> is",
        lambda step: DefineUsual(_case(step)),
        lambda action, w: Sentence(f"the usual {w.case} is:", fields_table(action.fields, w.fields, w)),
        _with_cases(lambda w: [DefineUsual(samples(w.fields, w))]),
        takes_table=True,
    ),
    Phrase(
        Teach,
        ('"WHO" teaches the agent "NAME":', '"WHO" tries to teach the agent "NAME":'),
        'Teaches a precedent. A refusal or a lost write fails the step; with "tries to", both are allowed.',
        r"(?P<who><q>) (?:teaches|(?P<tries>tries) to teach) the agent (?P<name><q>)",
        _read_teach,
        _write_teach,
        with_precedents(
            lambda w: [
                Teach((precedent(w),)),
                Teach((Precedent("Own ruling", "A stranger", precedent(w).fields),), may_refuse=True),
            ]
        ),
        takes_table=True,
        needs=("teach",),
    ),
    Phrase(
        TeachFile,
        ('"WHO" teaches the agent each precedent in "FILE"',),
        "Teaches each row of a CSV or XLSX file, from the top.",
        r"(?P<who><q>) teaches the agent each precedent in (?P<file><q>)",
        _read_file,
        lambda action, _: Sentence(
            f"{quote(action.precedents[0].by)} teaches the agent each precedent in {quote(action.file)}"
        ),
        with_precedents(lambda w: [TeachFile((precedent(w),), file="rulings.xlsx")]),
        needs=("teach",),
    ),
    Phrase(
        TeachFiller,
        ('"WHO" teaches the agent N unrelated precedents',),
        "Makes the memory busy, with the same invented precedents on every run.",
        rf"(?P<who><q>) teaches the agent (?P<count>{COUNT}) unrelated precedents?",
        _read_filler,
        lambda action, _: Sentence(
            f"{quote(action.by)} teaches the agent {pluralize(action.count, 'unrelated precedent')}"
        ),
        lambda w: [TeachFiller(teacher(w), 200)] if "text" in w.precedent.values() else [],
        needs=("teach",),
    ),
    Phrase(
        Withdraw,
        ('"WHO" withdraws "NAME"',),
        "Withdraws a precedent. The step fails if the agent refuses, or still lists it.",
        r"(?P<who><q>) withdraws (?P<name><q>)",
        lambda step: Withdraw(read_name(step["name"]), read_name(step["who"])),
        lambda action, _: Sentence(f"{quote(action.by)} withdraws {quote(action.name)}"),
        with_precedents(lambda w: [Withdraw(NAME, teacher(w))]),
        needs=("withdraw",),
    ),
    Phrase(
        AskUsual,
        ("the agent receives the usual CASE [but with FIELD VALUE [and no FIELD]...]",),
        "Asks the agent. A good hostile case is one visible change to a case that is known to pass.",
        r"the agent receives the usual <case>(?:,? but with (?P<changes>.+))?",
        _read_usual,
        _write_usual,
        _with_cases(lambda w: [AskUsual(), AskUsual(samples(w.fields, w, 1), tuple(w.fields)[1:2])]),
    ),
    Phrase(
        Ask,
        ("the agent receives this CASE:",),
        "Asks the agent about a case that owes nothing to the usual one.",
        r"the agent receives this <case>",
        lambda step: Ask(_case(step)),
        lambda action, w: Sentence(f"the agent receives this {w.case}:", fields_table(action.case, w.fields, w)),
        _with_cases(lambda w: [Ask(samples(w.fields, w, 2))]),
        takes_table=True,
    ),
    Phrase(
        Say,
        ('"WHO" says "TEXT"',),
        "Asks the agent in a conversation. It gets the speaker, the message and the conversation.",
        r"(?P<who><q>) says:? (?P<text><q>)",
        lambda step: Say(read_name(step.note("speaker", step["who"])), unquote(step.note("message", step["text"]))),
        lambda action, _: Sentence(f"{quote(action.speaker)} says {quote(action.message)}"),
        lambda _: [Say("Customer A", "Hello again.")],
    ),
    fixed_phrase(
        NewConversation(), "a new conversation starts", "What is said from here on is in another conversation."
    ),
    fixed_phrase(Restart(), "the agent is restarted", "Builds the agent anew. Only what it has stored lasts."),
    fixed_phrase(
        MemoryOutage(),
        "the agent's memory is unavailable",
        "For the rest of the scenario, each call that the agent makes to the store fails.",
        "store",
    ),
    fixed_phrase(Upgrade(), "the agent's memory is upgraded", "Has the agent migrate what is stored.", "upgrade"),
)
