"""The `memtest` fixture: the running trial, as the user's own steps and Python tests see it."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from memtest._conversations.sentences.talking import Say
from memtest._core.agents import Precedent
from memtest._core.errors import SpecError
from memtest._core.events import latest_answer
from memtest._core.fields import FieldTypes, field_named, to_field_type
from memtest._core.steps import Check
from memtest._core.trial import TrialRun
from memtest._core.values import Value
from memtest._core.words import field_label
from memtest._precedents.sentences.teaching import Teach
from memtest._results.recorded_events import CheckBegan
from memtest._spec.phrasebook import Phrasebook
from memtest._spec.sentences.cases import Ask
from memtest._spec.text import tidy
from memtest._spec.values import read_value
from memtest._workflows.config import Workflow


class Trial:
    """One run of one scenario or test. A field's value may be typed, or be text as a feature file would have it."""

    def __init__(self, running: Callable[[], TrialRun], phrasebook: Phrasebook[Workflow], folder: Path) -> None:
        self._running, self._phrasebook, self._folder = running, phrasebook, folder

    @property
    def usual(self) -> dict[str, Any]:
        """The usual case, or an empty dict if the scenario has none."""
        return dict(self._running().state.usual or {})

    @property
    def answer(self) -> dict[str, Any]:
        """The declared fields of the latest answer."""
        return dict(latest_answer(self._running().trace).answer)

    def now(self) -> datetime:
        """The frozen time, in the scenario's zone."""
        return self._running().now

    def ask(self, case: Mapping[str, object]) -> dict[str, Any]:
        """Send the agent a case, and return its answer. A field whose value is None is left out."""
        workflow = self._phrasebook.workflow
        if not isinstance(case, Mapping):
            raise SpecError("`ask` takes a dict of fields.", "To say something, call memtest.say(who, text).")
        self._running().do(Ask(self._typed(case, workflow.fields, f"the {workflow.case}")))
        return self.answer

    def say(self, who: str, text: str) -> dict[str, Any]:
        """Say something in the current conversation, and return the answer."""
        self._running().do(Say(who, text))
        return self.answer

    def teach(self, name: str, by: str, fields: Mapping[str, object]) -> None:
        """Teach a precedent. A refusal or a lost write fails the step."""
        precedent = Precedent(name, by, self._typed(fields, self._phrasebook.workflow.precedent, "a precedent"))
        self._running().do(Teach((precedent,)))

    def step(self, sentence: str, table: Sequence[Sequence[str]] | None = None) -> None:
        """Do or check any sentence of the phrasebook, with or without its keyword."""
        sentence = re.sub(r"^\s*(?:Given|When|Then|And|But)\s+", "", sentence)
        rows = tuple(tuple(map(tidy, row)) for row in table) if table else None
        parsed = self._phrasebook.read(tidy(sentence), rows, self._folder)
        if parsed is None:
            raise self._phrasebook.unknown(sentence)
        if isinstance(parsed, Check):
            # Nothing says which words of a sentence are values to redact.
            if not self._phrasebook.workflow.redact:
                self._running().add(CheckBegan(tidy(sentence)))
            self._running().check(parsed)
        else:
            self._running().do(parsed)

    def _typed(self, given: Mapping[str, object], kinds: FieldTypes, owner: str) -> dict[str, Value]:
        values = {}
        for label, value in given.items():
            name = field_named(label, kinds, owner)
            if isinstance(value, str):
                values[name] = read_value(value, kinds[name], self._phrasebook.workflow.locale)
            elif value is not None:
                try:
                    values[name] = to_field_type(value, kinds[name])
                except ValueError as error:
                    raise SpecError(f"The {field_label(name)} {error}.") from None
        return values
