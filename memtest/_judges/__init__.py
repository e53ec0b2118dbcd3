"""What decides whether a summary adds to its source or leaves something out. Imported only when a check asks."""

from pathlib import Path

from memtest._judges.judge import Cache, Judge, JudgeModel
from memtest._model.judging import JudgeSettings


def load_judge(settings: JudgeSettings, folder: Path, cache: Cache, locale: str | None, timeout: float) -> Judge:
    """Raises CouldNotTest if its model cannot be had. Close `judge.model` when done."""
    model: JudgeModel
    if settings.url:
        from memtest._judges.chat import ChatModel

        model = ChatModel(settings.model, settings.url, timeout)
    else:
        from memtest._judges.entailment import EntailmentModel

        model = EntailmentModel(settings.model, folder)
    return Judge(model, cache, settings.allow, locale)
