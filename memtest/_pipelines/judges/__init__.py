"""What decides whether a summary adds to its source or leaves something out. Imported only when a check asks."""

from pathlib import Path

from memtest._pipelines.judge_settings import JudgeSettings
from memtest._pipelines.judges.chat import ChatModel
from memtest._pipelines.judges.entailment import EntailmentModel
from memtest._pipelines.judges.judge import Judge
from memtest._stores.embedders.disk import DiskCache


def load_judge(settings: JudgeSettings, folder: Path, cache: DiskCache, locale: str | None, timeout: float) -> Judge:
    """Raises CouldNotTest if its model cannot be had. Close `judge.model` when done."""
    if settings.url:
        return Judge(ChatModel(settings.model, settings.url, timeout), cache, settings.allow, locale)
    return Judge(EntailmentModel(settings.model, folder), cache, settings.allow, locale)
