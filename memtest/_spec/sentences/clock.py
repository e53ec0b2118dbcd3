"""The sentences that move the clock."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal, TypeAlias, cast
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from memtest._core.errors import SpecError
from memtest._core.events import ClockMoved
from memtest._core.steps import Action
from memtest._core.trial import TrialRun
from memtest._core.words import pluralize
from memtest._core.workflow import BaseWorkflow
from memtest._spec.grammar import COUNT, MatchedStep, Sentence, count_of, unquote, value_text
from memtest._spec.phrase import AnyPhrase, Phrase
from memtest._spec.values.zones import read_zone

Unit: TypeAlias = Literal["minute", "hour", "day", "week", "month", "year"]


@dataclass(frozen=True)
class MoveClock(Action):
    outdates_answer = True
    sets_stage = True
    history_role = "event"
    involves_agent = False

    def moved(self, now: datetime) -> datetime:
        raise NotImplementedError

    def perform(self, trial: TrialRun) -> None:
        trial.set_clock(self.moved(trial.now))
        trial.add(ClockMoved(trial.now))


@dataclass(frozen=True)
class SetToday(MoveClock):
    day: date
    at: time | None = None
    zone: str | None = None

    def moved(self, now: datetime) -> datetime:
        zone = ZoneInfo(self.zone) if self.zone else now.tzinfo
        wanted = datetime.combine(self.day, self.at or time(12), zone)
        if wanted.utcoffset() != wanted.replace(fold=1).utcoffset():
            raise SpecError(
                f"The clocks change then in {zone}, so {wanted:%H:%M} happens twice or not at all.",
                'Choose another time, or give it "in UTC".',
            )
        # Naming the same moment again must not undo the seconds that keep teachings in order.
        return now.astimezone(zone) if timedelta(0) <= now - wanted < timedelta(minutes=1) else wanted


@dataclass(frozen=True)
class TimePasses(MoveClock):
    count: int
    unit: Unit

    def moved(self, now: datetime) -> datetime:
        """Minutes and hours are elapsed time. Days and longer spans follow the calendar."""
        try:
            if self.unit in ("minute", "hour"):
                elapsed = timedelta(**{f"{self.unit}s": self.count})
                return (now.astimezone(UTC) + elapsed).astimezone(now.tzinfo)
            if self.unit in ("month", "year"):
                return now + relativedelta(months=self.count * (12 if self.unit == "year" else 1))
            return now + timedelta(**{f"{self.unit}s": self.count})
        except (OverflowError, ValueError):
            raise SpecError("That is past the end of the calendar.", "Let less time pass.") from None


@dataclass(frozen=True)
class SetMoment(MoveClock):
    """Set the clock to a moment, to the microsecond. No sentence does this."""

    moment: datetime

    def moved(self, now: datetime) -> datetime:
        return self.moment


@dataclass(frozen=True)
class Pause(Action):
    """The second that a teaching would have taken, in a replay that leaves the teaching out."""

    involves_agent = False

    def perform(self, trial: TrialRun) -> None:
        trial.tick()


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


def _write_today(action: SetToday, workflow: BaseWorkflow) -> Sentence:
    at = f" at {action.at:%H:%M}" if action.at else ""
    return Sentence(f"today is {value_text(action.day, workflow)}{at}" + (f" in {action.zone}" if action.zone else ""))


PHRASES: tuple[AnyPhrase, ...] = (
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
        ("N minutes / hours / days / weeks / months pass", "N years pass"),
        "Moves the clock on. Days and longer spans follow the calendar.",
        rf"(?P<count>{COUNT}|an?|one) (?P<unit>minute|hour|day|week|month|year)s? pass(?:es)?",
        lambda step: TimePasses(count_of(step["count"]), cast(Unit, step["unit"].casefold())),
        lambda action, _: Sentence(
            f"{pluralize(action.count, action.unit)} {'passes' if action.count == 1 else 'pass'}"
        ),
        lambda _: [TimePasses(14, "day"), TimePasses(1, "month")],
    ),
)
