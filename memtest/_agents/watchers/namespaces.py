"""Telling what belongs to another trial, in a store or a folder that trials share."""

import re
from collections.abc import Mapping
from typing import Any

_WHOLE = re.compile(r"memtest[-_]?([0-9a-f]{32})")
_HEX = re.compile(r"[0-9a-f]{8,}")


class Namespaces:
    """An agent may use the whole of `env.namespace`, which is known in any process, or only its start or its end."""

    def __init__(self, own: str, finished: set[str]) -> None:
        """`finished` has the `marks` of this process's finished trials."""
        digits = own.rpartition("-")[2]
        self.marks = {digits[:8], digits[-8:]}
        self._finished = finished

    def is_foreign(self, text: str) -> bool:
        """Whether it names another trial's namespace, and not this one's."""
        if any(mark in text for mark in self.marks):
            return False
        return _WHOLE.search(text) is not None or self.is_finished(text)

    def is_finished(self, text: str) -> bool:
        return any(run[:8] in self._finished or run[-8:] in self._finished for run in _HEX.findall(text))

    def own_texts(self, value: Any) -> list[str]:
        """Each key and value within, less any record or branch that is filed under another trial's namespace."""
        if isinstance(value, Mapping):
            plain = [item for item in value.values() if isinstance(item, str)]
            # A table from namespace to text is no record of one namespace.
            if not any(self.is_foreign(str(key)) for key in value) and self.is_foreign(" ".join(plain)):
                return []
            texts = []
            for key, item in value.items():
                if not self.is_foreign(str(key)):
                    texts += [str(key), *self.own_texts(item)]
            return texts
        if isinstance(value, list | tuple):
            if isinstance(value, tuple) and self.is_foreign(" ".join(item for item in value if isinstance(item, str))):
                return []
            return [text for item in value for text in self.own_texts(item)]
        return [] if value is None or self.is_foreign(str(value)) else [str(value)]
