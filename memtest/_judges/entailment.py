"""A local entailment model, through sentence-transformers.

It runs in a process of its own, because it is first needed while the calendar is frozen, and starts only when a
verdict is not in the cache.
"""

import hashlib
import importlib.util
import json
import os
import subprocess
import sys
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from memtest._model.errors import CouldNotTest
from memtest._model.extras import missing_extra


class EntailmentModel:
    room = 1_400

    def __init__(self, model: str, base: Path) -> None:
        if importlib.util.find_spec("sentence_transformers") is None:
            lack = missing_extra("Judging a summary", "sentence-transformers")
            raise CouldNotTest(f"{lack} Or give the `url` of another judge under [judge].")
        self.name = model
        self._folder = folder if (folder := base / Path(model).expanduser()).is_dir() else None
        if self._folder is None and (model.startswith((".", "~")) or Path(model).is_absolute() or model.count("/") > 1):
            raise CouldNotTest(f"The judge's folder {folder} does not exist. Give it relative to memtest.toml.")
        self._child: subprocess.Popen[str] | None = None

    @cached_property
    def revision(self) -> str:
        """What tells these weights from others of the same name. A model that is not on disk is fetched for it."""
        if self._folder is not None:
            digest = hashlib.sha256()
            for file in sorted(filter(Path.is_file, self._folder.glob("*"))):
                with file.open("rb") as stream:
                    digest.update(hashlib.file_digest(stream, "sha256").digest())
            return digest.hexdigest()[:16]
        if self._snapshot() is None:
            self.support("", "")
        return self._snapshot() or ""

    def support(self, text: str, statement: str) -> float | None:
        if self._child is None:
            on_disk = self._folder is not None or self._snapshot() is not None
            script = Path(__file__).with_name("entailment_child.py")
            command = [sys.executable, "-P", str(script), str(self._folder or self.name), "disk" if on_disk else "hub"]
            quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", **os.environ}
            self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=quiet, text=True)
        pipe, replies = self._child.stdin, self._child.stdout
        assert pipe is not None
        assert replies is not None
        try:
            with suppress(OSError):
                print(json.dumps([text, statement]), file=pipe, flush=True)
            reply = json.loads(replies.readline() or '{"error": "its process ended"}')
            if "error" in reply:
                raise CouldNotTest(
                    f'The judge "{self.name}" could not run: {reply["error"]}. Check `model` under [judge]. '
                    "With no network, save the model in a folder and name that."
                )
        except BaseException:
            self.close()
            raise
        score: float | None = reply["score"]
        return score

    def close(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            with suppress(OSError), child:
                child.kill()

    def _snapshot(self) -> str | None:
        from huggingface_hub import try_to_load_from_cache

        for weights in ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin"):
            with suppress(ValueError):
                if isinstance(path := try_to_load_from_cache(self.name, weights), str):
                    return Path(path).parent.name
        return None
