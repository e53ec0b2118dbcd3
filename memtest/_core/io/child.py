"""A model in a process of its own: one line of JSON in, and one out.

A model is first needed while the clock is frozen, and importing pandas (which transformers may do) then crashes the
interpreter. The child also keeps transformers' lazy modules away from freezegun.
"""

import json
import os
import subprocess
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any


class ChildFailed(Exception):
    pass


def names_a_folder(model: str) -> bool:
    """Whether it could not be the name of a model on the hub."""
    return model.startswith((".", "~")) or Path(model).is_absolute() or model.count("/") > 1


class Child:
    """Runs a script that calls `serve`. It starts at the first question."""

    def __init__(self, script: Path, *arguments: str) -> None:
        self._script, self._arguments = script, arguments
        self.process: subprocess.Popen[str] | None = None

    def ask(self, question: object) -> Any:
        """Raises ChildFailed, with the reason."""
        process = self.process = self.process or self._start()
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            with suppress(OSError):
                print(json.dumps(question), file=process.stdin, flush=True)
            reply = json.loads(process.stdout.readline() or '{"error": "its process ended"}')
            if "error" in reply:
                raise ChildFailed(reply["error"])
        except BaseException:
            # Also after Ctrl-C, when the next reply in the pipe would belong to this question.
            self.close()
            raise
        return reply["answer"]

    def close(self) -> None:
        if self.process is not None:
            _stop(self.process)
        self.process = None

    def _start(self) -> "subprocess.Popen[str]":
        process = subprocess.Popen(
            [sys.executable, "-P", str(self._script), *self._arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"HF_HUB_DISABLE_TELEMETRY": "1", **os.environ},
            encoding="ascii",
        )
        weakref.finalize(self, _stop, process)
        return process


def _stop(process: "subprocess.Popen[str]") -> None:
    with suppress(OSError), process:
        process.kill()


def serve(load: Callable[[], Callable[[Any], object]]) -> None:
    """The child's side. `load` returns what answers each question."""
    # Whatever the libraries print must not get among the replies.
    with os.fdopen(os.dup(1), "w", encoding="ascii", buffering=1) as replies:
        os.dup2(2, 1)
        try:
            answer = load()
            replies.writelines(json.dumps({"answer": answer(json.loads(line))}) + "\n" for line in sys.stdin)
        except KeyboardInterrupt:
            return
        except Exception as error:
            replies.write(json.dumps({"error": str(error).partition("\n")[0].rstrip(".")}) + "\n")
