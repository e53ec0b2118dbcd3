"""A command that takes a while, with its progress and a way to stop it."""

import tempfile
import threading
from functools import partial
from pathlib import Path

from memtest._core.errors import CouldNotTest, SpecError
from memtest._studio.processes import ProjectProcess, Stopped
from memtest._studio.result_view import ResultView
from memtest._studio.services import JobOrder, JobProgress, do_jobs


class BackgroundJob:
    """It starts at once, in a fresh process, and goes on when the page is closed."""

    def __init__(self, config: Path, order: JobOrder) -> None:
        self.order = order
        self.progress = JobProgress("Starting the agent")
        self.result: ResultView | None = None
        self.error: SpecError | CouldNotTest | None = None
        self._folder = tempfile.TemporaryDirectory(prefix="memtest-", ignore_cleanup_errors=True)
        self.report = Path(self._folder.name, "report.html")
        self._process = ProjectProcess("The run", partial(do_jobs, config, self.report))
        self._thread = threading.Thread(target=self._work, name="memtest-job", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        # The thread may not have put its question yet.
        while self.running:
            self._process.stop()
            self._thread.join(0.1)

    def close(self) -> None:
        self.stop()
        self._folder.cleanup()

    def _work(self) -> None:
        try:
            self.result = self._process.ask(self.order, self._note)
        except Stopped:
            self.result = ResultView("not-run", "Stopped before the end, so there is no verdict")
        except (SpecError, CouldNotTest) as error:
            self.error = error
        finally:
            self._process.stop()

    def _note(self, progress: JobProgress) -> None:
        self.progress = progress
