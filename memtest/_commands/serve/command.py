"""Starting the server in the agent's own Python."""

import pickle
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from babel.numbers import list_currencies

from memtest._commands.serve.served_agent import ServerSettings
from memtest._core.errors import SpecError
from memtest._core.values import currency_symbol
from memtest._workflows.config import Workflow

# memtest's own package becomes importable, and nothing that is installed beside it.
_START = """\
import importlib.util, sys
if sys.version_info < (3, 11):
    sys.exit("memtest serve needs Python 3.11 or later in the agent's environment.")
spec = importlib.util.spec_from_file_location("memtest", sys.argv[1])
sys.modules["memtest"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["memtest"])
from memtest._commands.serve.server import main
main()
"""


def serve_agent(workflows: Sequence[Workflow], python: str, port: int) -> int:
    """Until it is interrupted. Returns the exit status."""
    if len(workflows) > 1:
        raise SpecError("There are several workflows here, and a server has one agent.", "Name one workflow's folder.")
    (workflow,) = workflows
    if workflow.over_http:
        raise SpecError("This workflow's agent is already an address.", "Name its class: --agent module:name")
    if (program := shutil.which(python)) is None:
        raise SpecError(
            f"{python} is not a program.", "Name the Python of the agent's environment, such as .venv/bin/python."
        )
    settings = ServerSettings(
        agent=workflow.agent,
        folder=str(workflow.folder),
        port=port,
        concurrent=workflow.concurrent,
        fields=workflow.fields,
        precedent=workflow.precedent,
        answer=workflow.answer,
        symbols={code: currency_symbol(code) for code in list_currencies()},
    )
    package = Path(__file__).parents[2] / "__init__.py"
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with subprocess.Popen([program, "-c", _START, str(package)], stdin=subprocess.PIPE) as server:
        try:
            server.communicate(pickle.dumps(settings))
        except (KeyboardInterrupt, SystemExit):
            server.terminate()
            return 0
    return 3 if server.returncode else 0
