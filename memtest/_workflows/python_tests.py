"""Finding the Python files whose tests ask for the `memtest` fixture, without importing any."""

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

FIXTURE = "memtest"

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def files_with_tests(modules: Sequence[Path], conftests_above: Sequence[Path]) -> list[Path]:
    """Those of `modules` with a test that asks for the fixture, by itself or through other fixtures."""
    sources = {path: _read(path) for path in modules}
    candidates = [path for path in modules if b"def test" in sources[path] or path.name.startswith("test")]
    if not candidates:
        return []
    sources |= {path: _read(path) for path in conftests_above}

    # Each round adds the fixtures that depend on one that is known. A file is parsed only if it names one.
    trees: dict[Path, ast.AST | None] = {}
    names, new = set[str](), {FIXTURE}
    automatic_in: set[Path] = set()
    while new:
        names |= new
        mention = re.compile(rb"\b(?:%s)\b" % "|".join(map(re.escape, new)).encode())
        trees |= {path: _parse(text) for path, text in sources.items() if path not in trees and mention.search(text)}
        new = set()
        for path, tree in trees.items():
            for name, is_automatic in _fixtures(tree, names):
                new |= {name} - names
                if is_automatic:
                    automatic_in.add(path.parent if path.name == "conftest.py" else path)

    found = []
    for path in candidates:
        automatic = b"def test" in sources[path] and not automatic_in.isdisjoint([path, *path.parents])
        if path.name != "conftest.py" and (automatic or (path in trees and _has_test(trees[path], names))):
            found.append(path)
    return found


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _parse(source: bytes) -> ast.AST | None:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return None


def _functions(tree: ast.AST | None, names: set[str]) -> Iterator[_Function]:
    """Those with a parameter of one of these names."""
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, _Function) and any(given.arg in names for given in node.args.args + node.args.kwonlyargs):
            yield node


def _fixtures(tree: ast.AST | None, names: set[str]) -> Iterator[tuple[str, bool]]:
    """The name of each fixture that asks for one of these, and whether it is `autouse`."""
    for function in _functions(tree, names):
        for decorator in function.decorator_list:
            call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
            if ast.unparse(call.func).endswith("fixture"):
                options = {option.arg: getattr(option.value, "value", None) for option in call.keywords}
                yield str(options.get("name") or function.name), bool(options.get("autouse"))


def _has_test(tree: ast.AST | None, names: set[str]) -> bool:
    """A file that cannot be parsed counts, so that its mistake is reported."""
    if tree is None or any(function.name.startswith("test") for function in _functions(tree, names)):
        return True
    marks = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and "usefixtures" in ast.unparse(node.func))
    return any(getattr(argument, "value", None) in names for mark in marks for argument in mark.args)
