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
        # A server can put another model behind the same name and address, so its verdicts last for one run.
        return Judge(ChatModel(settings.model, settings.url, timeout), None, settings.allow, locale)
    model = EntailmentModel(settings.model, folder)
    # Reading the revision downloads the model, so a missing one is reported even if no statement needs it.
    return Judge(model, cache if model.revision else None, settings.allow, locale)
