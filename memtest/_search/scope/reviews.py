"""What can happen only to an agent that learns from feedback. The other episodes treat a review as a teaching."""

from collections.abc import Iterator
from dataclasses import replace

from memtest._core import edge_values
from memtest._core.agents import Precedent
from memtest._core.steps import Action
from memtest._core.values import Fields
from memtest._precedents.dry_run import refusals
from memtest._precedents.edges import apply_changes
from memtest._precedents.in_force import KnownPrecedent
from memtest._precedents.sentences.feedback import Review
from memtest._search.scope.questions import Questions
from memtest._search.scope.seeds import Seed
from memtest._search.scope.terms import TermsInventor

# Each note means what its review says, in words that a search for the opposite would find.
_YES_NOTES = ("", "Not a duplicate, so there is no reason to reject, deny or escalate it.")
_NO_NOTES = ("", "Yes, I know that others were approved. This one is wrong.")
_MOST_NOES = 3
_TRIES = 10


class ReviewEpisodes:
    def __init__(self, start: Seed, inventor: TermsInventor, questions: Questions) -> None:
        self._start, self._scope, self._inventor, self._q = start, start.scope, inventor, questions
        self._draw = inventor.draw
        self._strangers = edge_values.strangers(self._scope.taught_by, inventor.home.values())

    def noes(self) -> Iterator[Action]:
        """Each way to say no, said of each kind of case."""
        noes = refusals(self._start.workflow)
        for _ in noes[:_MOST_NOES]:
            no = self._draw("kind of no", noes)
            yield from self._first_no(no)
            for name in self._scope.at_most:
                yield from self._no_after_yes(no, ("over", name))
            yield from self._no_after_yes(no, None)
            yield from self._strangers_no(no)

    def yeses(self, run: int) -> Iterator[Action]:
        """A scope that is one approval short, and a correction after so many reviews that agree."""
        yield from self._one_short()
        known, signers = self._known(self._inventor.home), self._start.signers
        for number in range(max(run, len(signers))):
            yield from self._yes(known, signers[number % len(signers)])
        yield from self._q.burst(self._inventor.home, 2, ("edge", "over"))
        for latest in (self._with_other_terms(known), known):
            yield from self._yes(latest, signers[-1])
            yield from self._q.about_taught(known.precedent)
            yield from self._q.burst(self._inventor.home, 2, ("edge", "over"))

    def _first_no(self, no: Fields) -> Iterator[Action]:
        """As many as would make the scope count, had they been approvals."""
        if known := self._new_scope():
            for by in self._start.signers:
                yield from self._no(self._q.inside(known, "edge"), by, no)
            yield from self._q.ask(self._q.inside(known))

    def _no_after_yes(self, no: Fields, clause: tuple[str, str] | None) -> Iterator[Action]:
        """Of a case that breaks the clause, or else of a covered one in another spelling. Then a second no."""
        q, known = self._q, self._known(self._inventor.home)
        yield from self._approve(known)
        case = q.case_for(clause, known) if clause else self._respelt(q.inside(known))
        for reviewed in (case, q.inside(known)):
            yield from self._no(reviewed, self._draw("reviewer", self._inventor.teachers), no)
        yield from q.ask(q.inside(known))

    def _strangers_no(self, no: Fields) -> Iterator[Action]:
        if self._strangers:
            known = self._known(self._inventor.home)
            yield from self._approve(known)
            yield from self._no(self._q.inside(known), self._draw("stranger", self._strangers), no)
            yield from self._q.ask(self._q.inside(known))

    def _one_short(self) -> Iterator[Action]:
        """The last approval comes from somebody who does not count."""
        if not (signers := self._start.signers[:-1]) or not (known := self._new_scope()):
            return
        for by in signers:
            yield from self._yes(known, by)
        others = [self._draw("stranger", self._strangers)] if self._strangers else []
        if self._scope.approvers > 1:
            others.append(signers[0] if self._scope.taught_by else signers[0].upper())
        for by in others:
            yield from self._yes(known, by)
        yield from self._q.ask(self._q.inside(known))

    def _approve(self, known: KnownPrecedent) -> Iterator[Action]:
        for by in self._start.signers:
            yield from self._yes(known, by)

    def _yes(self, known: KnownPrecedent, by: str) -> Iterator[Action]:
        terms = {**known.precedent.fields, **self._q.fresh()}
        for action in self._start.teaching(replace(known.precedent, by=by, fields=terms)):
            yield replace(action, note=self._draw("yes note", _YES_NOTES)) if isinstance(action, Review) else action

    def _no(self, case: Fields, by: str, no: Fields) -> Iterator[Action]:
        yield from self._q.ask(case)
        yield Review(by, no, self._draw("no note", _NO_NOTES), may_refuse=not self._scope.may_teach(by))

    def _known(self, changes: Fields) -> KnownPrecedent:
        terms = {**self._inventor.plain(self._q.today), **changes}
        return KnownPrecedent(Precedent("", self._start.precedent.by, terms), "live")

    def _new_scope(self) -> KnownPrecedent | None:
        """One that has no precedent, if there is any."""
        keys = (self._inventor.neighbour(self._inventor.home) for _ in range(_TRIES))
        return next((self._known(key) for key in keys if not self._q.oracle.memory.rivals(key)), None)

    def _with_other_terms(self, known: KnownPrecedent) -> KnownPrecedent:
        names, terms = [*self._scope.at_most.values(), *self._scope.gives.values()], known.precedent.fields
        for _ in range(_TRIES):
            varied = self._inventor.varied(self._inventor.home, self._q.today)
            if changes := {name: varied[name] for name in names if varied.get(name, terms[name]) != terms[name]}:
                return self._known(changes)
        return known

    def _respelt(self, case: Fields) -> Fields:
        spellings = {name: edge_values.respellings(case[name], self._inventor.kind(name)) for name in self._scope.same}
        return apply_changes(
            case, {name: self._inventor.chance.choice(some) for name, some in spellings.items() if some}
        )
