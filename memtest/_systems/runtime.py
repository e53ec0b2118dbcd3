"""What the trials of one workflow share of the outside world: its database, its tools and its control layer."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from memtest._agents import Connector
from memtest._core.agents import Adapter, Surroundings
from memtest._core.errors import SpecError
from memtest._core.io.loading import IMPORT_SECONDS, binds, enter_folder, load
from memtest._core.timeouts import Worker
from memtest._core.trial import TrialRun
from memtest._core.workflow import CONFIG_NAME
from memtest._spec.config.document import Keys, Mistake, read_document
from memtest._systems.config import SystemsWorkflow, Tool
from memtest._systems.controls import CONTROL_METHODS
from memtest._systems.database import Database
from memtest._systems.table_tracker import TableTracker
from memtest._systems.user_code import UserCode
from memtest._systems.world import World

if TYPE_CHECKING:
    from memtest._systems.loopback import Loopback


class SystemsRuntime:
    """Raises SpecError for a tool, a control layer or a database that is named or shaped wrongly."""

    def __init__(
        self, workflow: SystemsWorkflow, places: Sequence[Path], declared: Callable[[], Mapping[str, Any]]
    ) -> None:
        self._workflow, self._places, self._declared = workflow, places, declared
        self._worker = Worker()
        self._loopback: Loopback | None = None
        self._mistakes: list[Mistake] = []
        try:
            functions = {name: self._load_function(name, tool) for name, tool in workflow.tools.items()}
            self._user_code = UserCode(
                functions, self._load_layer(), partial(self._worker.run, timeout=workflow.timeout)
            )
            with self._collect_mistakes(("database_variable",)):
                self._database = Database(workflow)
            if self._mistakes:
                raise SpecError.of(map(read_document(workflow.folder / CONFIG_NAME).problem, self._mistakes))
        except BaseException:
            self._worker.close()
            raise

    def claim_imports(self) -> bool:
        """An agent over HTTP has no imports, but its tools have."""
        return enter_folder(self._workflow.folder)

    @contextmanager
    def open(self, trial: TrialRun[SystemsWorkflow]) -> Iterator[World]:
        with self._database.open(trial.namespace) as (connection, schema), ExitStack() as serving:

            @cache
            def address() -> str:
                from memtest._systems.loopback import Loopback

                self._loopback = self._loopback or Loopback()
                return serving.enter_context(self._loopback.serving(world))

            tracker = TableTracker(self._database, connection, schema)
            world = World(trial, self._user_code, tracker, self._configuration, address)
            with world.running():
                yield world

    @contextmanager
    def agent(self, connector: Connector, env: Surroundings, label: str, world: World) -> Iterator[Adapter]:
        """One trial's agent in this world. A service is told the address of its tools with each call."""
        with ExitStack() as stack:
            also = {"tools": world.address()} if self._workflow.over_http else {}
            adapter = stack.enter_context(connector.open(env, label, also))
            stack.callback(world.release_held_agent)
            yield adapter

    def close(self) -> None:
        self._worker.close()
        self._database.close()
        if self._loopback is not None:
            self._loopback.close()

    def _configuration(self) -> dict[str, Any]:
        # An address may hold a password, and its port may differ from run to run.
        agent = self._workflow.agent
        return {"agent": urlsplit(agent).hostname if self._workflow.over_http else agent, **self._declared()}

    def _load_function(self, name: str, tool: Tool) -> Any:
        with self._collect_mistakes(("tools", name, "function")):
            function = self._load(tool.function)
            if not all(binds(function, None, **dict.fromkeys(names)) for names in (tool.takes, tool.required)):
                arguments = ", ".join(["systems", *tool.required, *(f"{argument}=None" for argument in tool.optional)])
                raise SpecError(
                    f'{tool.function} cannot be called with what the tool "{name}" takes.',
                    f"It must be: def {tool.function.rpartition(':')[2]}({arguments})",
                )
            return function
        return None

    def _load_layer(self) -> Any:
        if self._workflow.controls is None:
            return None
        with self._collect_mistakes(("controls", "layer")):
            layer = self._load(target := self._workflow.controls.layer)
            if not inspect.isclass(layer):
                raise SpecError(f"{target} is not a class.", "Name the control layer's class.")
            if wrong := list(_wrong_methods(layer)):
                raise SpecError(f"{target} cannot be called as a control layer is.", f"It needs: {'; '.join(wrong)}")
            return layer
        return None

    def _load(self, target: str) -> Any:
        seconds = max(self._workflow.timeout, IMPORT_SECONDS)
        return self._worker.run(
            f"Importing {target}", lambda: load(target, self._workflow.folder, self._places), seconds
        )

    @contextmanager
    def _collect_mistakes(self, keys: Keys) -> Iterator[None]:
        try:
            yield
        except SpecError as error:
            self._mistakes += [Mistake(keys, problem.cause, problem.fix, problem.at) for problem in error.problems]


def _wrong_methods(layer: Any) -> Iterator[str]:
    if not binds(layer, None):
        yield "def __init__(self, systems)"
    for method, arguments in CONTROL_METHODS.items():
        function = getattr(layer, method, None)
        is_static = isinstance(inspect.getattr_static(layer, method, None), staticmethod | classmethod)
        passed = arguments if is_static else ("self", *arguments)
        if (function is not None or method == "decide") and not binds(function, *passed):
            yield f"def {method}({', '.join(['self', *arguments])})"
    if (rebuild := getattr(layer, "rebuild", None)) is not None and not binds(rebuild, None):
        yield "@staticmethod def rebuild(trail)"
