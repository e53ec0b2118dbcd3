import pytest
from typer.testing import CliRunner

from memtest._cli.app import app
from memtest._commands.conform import CHECKS, attempt
from memtest._commands.conform.checks import StoreUnderTest
from memtest._core.errors import CheckFailed

PLANTED = {
    "look-alike values, wildcards and spaces match only themselves": [
        "IgnoresCase",
        "MatchesPrefixes",
        "ReadsWildcards",
        "KeepsTheFirstFilter",
    ],
    "look-alike and reserved keys match only themselves": ["JoinsKeyAndValue"],
    "namespaces cannot see each other": ["OneNamespace"],
    "a row needs every key of the scope": ["MatchesAnyKey", "ReturnsUntaggedRows"],
    "the scope applies before the limit": ["FiltersAfterTheLimit"],
    "forgetting takes one row, and an unknown name none": ["ForgetsByPrefix", "RaisesOnASecondDelete"],
    "a bystander survives a forget, a reset and a close": ["ResetsEveryone"],
    "a forgotten row is neither listed nor recalled": ["RecallsTheForgotten"],
    "a reset takes more than a page of rows": ["ResetsOnePage"],
    "closing a namespace removes what it holds": ["KeepsClosedNamespaces"],
    "lists and recalls are whole past a page": ["ListsOnePage", "RecallsTwenty"],
    "a row of the same name is replaced whole": ["KeepsTheOldRow", "MergesFields", "KeepsTheOldVector"],
    "a newer row retires no other": ["RetiresTheScope"],
    "dates and zones come back as they went in": ["MovesToUtc"],
    "neither the order nor what is kept depends on the clock": ["OrdersByTheClock", "ExpiresRows"],
    "every field comes back with its type and digits": ["StoresFloats", "DropsReservedKeys"],
    "odd, empty and long texts come back": ["CutsLongText"],
    "quotes and operators in a row are only text": ["EscapesRowsTwice"],
    "quotes and operators in a query are only text": ["PastesTheQueryIntoSql", "ReadsAMinusAsNot"],
    "nearly equal rows stay apart": ["MergesNearRows"],
    "a failed embedding is not hidden": ["HidesEmbeddingErrors"],
    "rows move to another embedder, and new writes are found": ["SharesVectorsAmongEmbedders"],
    "recalling changes nothing": ["RetainsWhatItRecalls"],
    "what a caller holds is a copy": ["HandsOutItsOwnRows"],
    "similarity is the cosine, or absent": ["ScoresByDistance", "ScalesTheBestToOne"],
    "the closest rows come first, up to the limit": ["PutsTheFarthestFirst", "TakesZeroForNoLimit"],
    "of equally close rows the later comes first": ["BreaksTiesByName"],
    "a write is found as soon as it returns": ["IndexesLate"],
    "parallel writes are neither lost nor doubled": ["LosesParallelWrites"],
    "two namespaces stay apart when two threads use them": [
        "WritesToTheCurrentNamespace",
        "RecallsFromTheCurrentNamespace",
        "ForgetsInTheCurrentNamespace",
    ],
    "a second client disturbs nothing": ["WipedByANewClient"],
    "random histories agree with a plain model": ["MovesAReplacedRowLast"],
}
BY_CLAIM = {check.claim: check for check in CHECKS}


@pytest.fixture
def target_of(connected, minilm):
    return lambda spec: StoreUnderTest(connected(spec), minilm, lambda embedder: connected(spec, embedder))


@pytest.fixture
def conform(monkeypatch, minilm, request):
    monkeypatch.chdir(request.path.parent)
    monkeypatch.setattr("memtest._stores.embedders.load_embedder", lambda spec, folder: minilm)
    return lambda *arguments: CliRunner().invoke(app, ["conform", *arguments])


def test_every_check_has_a_planted_fault():
    assert set(PLANTED) == set(BY_CLAIM)


@pytest.mark.parametrize(("claim", "fault"), [(claim, fault) for claim in PLANTED for fault in PLANTED[claim]])
def test_a_check_finds_its_planted_fault(target_of, claim, fault):
    assert isinstance(attempt(BY_CLAIM[claim], target_of(f"planted_stores:{fault}Backend")), CheckFailed)


def test_a_failing_history_is_shrunk_to_a_few_calls(target_of):
    failure = attempt(CHECKS[-1], target_of("planted_stores:MergesFieldsBackend"))
    calls = [text for label, text in failure.details if label == "after"]
    assert 2 <= len(calls) <= 4
    assert all(call.startswith("retain(") for call in calls)


@pytest.mark.parametrize(
    "store", ["local", pytest.param("chroma", marks=pytest.mark.slow), "planted_stores:GivesNoSimilarityBackend"]
)
def test_a_sound_store_passes_every_check(conform, store):
    result = conform(store)
    assert result.output.endswith(f"\n{len(CHECKS)} passed\n")
    assert result.exit_code == 0


def test_a_broken_store_exits_1_and_says_what_it_did(conform):
    result = conform("planted_stores:ListsOnePageBackend")
    assert result.exit_code == 1
    assert "FAILED  Silent loss" in result.output
    assert "when      130 rows were retained, in list" in result.output
    assert "missing   ['row 100', " in result.output


def test_a_store_that_dies_is_not_called_wrong(conform):
    result = conform("planted_stores:DiesBackend")
    assert result.exit_code == 3
    assert "Could not test: The store Dies failed: ConnectionError: gone" in result.output
    assert "not tested" in result.output


def test_leftovers_are_listed_and_removed_and_nothing_else_is(conform):
    import planted_stores

    held = planted_stores.SoundBackend.everyone
    left = "memtest-20250101-120000-0123456789ab-0123456789ab"
    held.update({left: {"a": 1}, "memtest-notes": {"b": 2}})
    assert conform("planted_stores:SoundBackend", "--leftovers").stdout == f"{left}\n"
    assert left in held
    assert conform("planted_stores:SoundBackend", "--remove-leftovers").stdout == f"removed {left}\n"
    assert [*held] == ["memtest-notes"]
    assert "No run has left" in conform("planted_stores:SoundBackend", "--leftovers").stdout


def test_the_store_in_the_manual_passes(conform, tmp_path, monkeypatch, request):
    manual = (request.config.rootpath / "docs" / "stores.md").read_text(encoding="utf-8")
    (tmp_path / "my_store.py").write_text(manual.split("```python\n")[2].partition("```")[0], encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    assert conform("my_store:InMemory").output.endswith(f"\n{len(CHECKS)} passed\n")
