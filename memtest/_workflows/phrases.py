"""The one table of phrases, which serves the steps, the spec check, `memtest steps`, the docs and the writer."""

from memtest._spec.phrases import acting, answers, case_files, controls, pipelines, recollection, saved, systems, tools

PHRASES = (
    *acting.PHRASES,
    *case_files.PHRASES,
    *saved.PHRASES,
    *answers.PHRASES,
    *recollection.PHRASES,
    *pipelines.PHRASES,
    *systems.PHRASES,
    *tools.PHRASES,
    *controls.PHRASES,
)
