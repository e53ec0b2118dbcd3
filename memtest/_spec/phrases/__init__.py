"""The one table of phrases, which serves the steps, the spec check, `memtest steps`, the docs and the writer."""

from memtest._spec.phrases import acting, answers, recollection

PHRASES = (*acting.PHRASES, *answers.PHRASES, *recollection.PHRASES)
