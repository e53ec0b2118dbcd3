"""Which of a local model's verdicts are kept between runs. No model is loaded."""

import hashlib
import importlib.util
import json

import pytest

from memtest._core.io.child import Child
from memtest._pipelines.judge_settings import JudgeSettings
from memtest._pipelines.judges import load_judge
from memtest._stores.embedders.disk import DiskCache

SOURCE, SUMMARY = "The payment was late.", "The payment came late."


@pytest.fixture
def judge(tmp_path, monkeypatch):
    """Judges one summary as a new run would, with a model that gives `score`. Returns the fault and the revision."""
    monkeypatch.setenv("MEMTEST_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", str(tmp_path / "models"))
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name, *rest: name == "sentence_transformers" or find(name, *rest)
    )

    def run(model, score):
        monkeypatch.setattr(Child, "ask", lambda self, question: score)
        loaded = load_judge(JudgeSettings(model=model), tmp_path, DiskCache(), None, 10)
        (statement,) = loaded.judged(SOURCE, SUMMARY, "added")
        return statement.fault, loaded.model.revision

    return run


def download(home, repository, commit):
    folder = home / f"models--{repository.replace('/', '--')}"
    (folder / "snapshots" / commit).mkdir(parents=True)
    (folder / "snapshots" / commit / "model.safetensors").touch()
    (folder / "refs").mkdir(exist_ok=True)
    (folder / "refs" / "main").write_text(commit)


@pytest.mark.parametrize(("model", "repository"), [("firm/nli", "firm/nli"), ("nli", "cross-encoder/nli")])
def test_verdicts_last_as_long_as_the_weights_in_sentence_transformers_home(judge, tmp_path, model, repository):
    download(tmp_path / "models", repository, "aaa")
    assert judge(model, 1.0) == ("", "aaa")
    assert judge(model, 0.0) == ("", "aaa")
    download(tmp_path / "models", repository, "bbb")
    assert judge(model, 0.0) == ("statement", "bbb")


def test_sentence_transformers_home_may_start_with_a_tilde(judge, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", "~/models")
    download(tmp_path / "models", "firm/nli", "aaa")
    assert judge("firm/nli", 1.0) == ("", "aaa")


def test_verdicts_of_weights_that_cannot_be_identified_are_not_kept(judge):
    assert judge("firm/nli", 1.0) == ("", "")
    assert judge("firm/nli", 0.0) == ("statement", "")


def test_a_verdict_that_the_first_release_cached_is_not_used(judge, tmp_path):
    """It could be filed under the revision of weights other than those that gave it."""
    (tmp_path / "nli").mkdir()
    revision = hashlib.sha256().hexdigest()[:16]
    key = hashlib.sha256(json.dumps(["verdict", "nli", revision, SOURCE, SUMMARY]).encode()).digest()
    DiskCache().write({key: b"1.0"})
    assert judge("nli", 0.0) == ("statement", revision)
