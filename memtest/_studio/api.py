"""What the routes share: reading a request, and putting an error in the page's words."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from flask import Blueprint, abort, current_app, request
from pydantic import validate_call
from pydantic_core import to_jsonable_python

from memtest._commands.authoring.feature_folder import ChangedMeanwhile
from memtest._commands.authoring.forms import WrongInput
from memtest._core.errors import CouldNotTest, SpecError
from memtest._spec.problems import near_path
from memtest._studio.workspace import Workspace

Function = TypeVar("Function", bound=Callable[..., object])

_MOST_PROBLEMS = 10

api = Blueprint("api", __name__)


def workspaces() -> dict[str, Workspace]:
    """By the name of each workflow's folder."""
    found: dict[str, Workspace] = current_app.config["WORKSPACES"]
    return found


def current_workspace() -> Workspace:
    return workspaces().get(request.args.get("workflow", "")) or abort(404)


def action(function: Function) -> Function:
    """Offer it at POST api/ITS_NAME. It gets the workspace, and each key of the JSON body as its annotation says."""
    validated = validate_call(config={"arbitrary_types_allowed": True})(function)

    @wraps(function)
    def view() -> Any:
        if not isinstance(body := request.get_json(), dict):
            abort(400)
        return current_app.json.response(to_jsonable_python(validated(current_workspace(), **body)))

    api.post(f"/api/{function.__name__}")(view)
    return function


def trouble_view(error: SpecError | CouldNotTest) -> dict[str, Any]:
    if isinstance(error, CouldNotTest):
        return {"messages": [str(error)], "trace": error.traceback}
    messages = []
    for problem in error.problems[:_MOST_PROBLEMS]:
        # The timeline is read as a feature file, which is nowhere on disk.
        real = problem.path is not None and problem.path.name != "timeline.feature"
        place = f"{near_path(problem.path)}, line {problem.line or 1}: " if problem.path and real else ""
        messages.append(f"{place}{problem.cause} {problem.fix}".strip())
    field = error.name if isinstance(error, WrongInput) else None
    return {"messages": messages, "trace": error.trace, "field": field, "conflict": isinstance(error, ChangedMeanwhile)}
