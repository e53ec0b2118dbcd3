"""The agents that stand beside a workflow's own, such as an older release. They are found without importing any."""

import ast
from pathlib import Path

from memtest._workflows.config import Workflow


def agents_beside(workflow: Workflow) -> list[str]:
    """Each class with an `ask` method in the folder of the agent's module, and each subclass of one, as module:name."""
    package = workflow.agent.partition(":")[0].split(".")[:-1]
    module = workflow.agent.partition(":")[0].replace(".", "/") + ".py"
    places = () if workflow.over_http else (workflow.folder, Path.cwd(), *workflow.folder.parents)
    folder = next(((place / module).parent for place in places if (place / module).is_file()), None)
    classes: list[tuple[str, ast.ClassDef]] = []
    for path in sorted(folder.glob("[!_]*.py")) if folder else ():
        try:
            tree = ast.parse(path.read_bytes())
        except (OSError, SyntaxError, ValueError):
            continue
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                classes.append((f"{'.'.join([*package, path.stem])}:{node.name}", node))
    asking = {node.name for _, node in classes if any(getattr(part, "name", "") == "ask" for part in node.body)}
    return [
        name for name, node in classes if node.name in asking or any(_last_name(base) in asking for base in node.bases)
    ]


def _last_name(base: ast.expr) -> str:
    return ast.unparse(base).rpartition(".")[2]
