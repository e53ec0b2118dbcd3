"""What decides whether a summary adds to its source or leaves something out. Imported only when a check asks."""

from pathlib import Path

from memtest._pipelines.judge_settings import JudgeSettings
from memtest._pipelines.judges.judge import Cache, Judge, JudgeModel


def load_judge(settings: JudgeSettings, folder: Path, cache: Cache, locale: str | None, timeout: float) -> Judge:
    """Raises CouldNotTest if its model cannot be had. Close `judge.model` when done."""
    model: JudgeModel
    if settings.url:
        from memtest._pipelines.judges.chat import ChatModel

        model = ChatModel(settings.model, settings.url, timeout)
    else:
        from memtest._pipelines.judges.entailment import EntailmentModel

        model = EntailmentModel(settings.model, folder)
    return Judge(model, cache, settings.allow, locale)
