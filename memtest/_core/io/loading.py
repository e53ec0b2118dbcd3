"""Importing `module:name` from a workflow's folder, where two workflows may each have a module of one name."""

import importlib
import inspect
import sys
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from memtest._core.errors import SpecError
from memtest._core.words import join_words, suggestion

IMPORT_SECONDS = 120
"""The least that an import is allowed, since it may load a model."""

_set_aside: dict[Path, dict[str, ModuleType]] = {}
_current: Path | None = None


def enter_folder(folder: Path) -> bool:
    """Put a workflow's folder first on the path, and set aside the last one's modules that would hide its own."""
    global _current
    if folder == _current and str(folder) in sys.path:
        return False
    for other, modules in _set_aside.items():
        if other != folder:
            modules.update(_evict(other, folder))
    sys.modules.update(_set_aside.setdefault(folder, {}))
    if str(folder) in sys.path:
        sys.path.remove(str(folder))
    sys.path.insert(0, str(folder))
    _current = folder
    return True


def _evict(other: Path, folder: Path) -> dict[str, ModuleType]:
    rivals = {name for name in _importable(other) & _importable(folder) if _comes_from(name, other)}
    if not rivals:
        return {}
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in rivals}


def _importable(folder: Path) -> set[str]:
    paths = folder.iterdir() if folder.is_dir() else ()
    return {path.stem for path in paths if path.suffix == ".py" or path.is_dir()} - {"conftest"}


def _comes_from(name: str, folder: Path) -> bool:
    module = sys.modules.get(name)
    places = getattr(module, "__path__", None) or [getattr(module, "__file__", None) or ""]
    return any(Path(place).parent == folder for place in places)


def load(target: str, folder: Path, places: Sequence[Path] = ()) -> Any:
    """The object that `module:name` stands for. An error inside the module is left to the caller."""
    module_name, _, name = target.partition(":")
    if not all(part.isidentifier() for part in (*module_name.split("."), *name.split("."))):
        fix = 'Write it like "agents.payables:Payables". The address of a service starts with http:// or https://.'
        raise SpecError(f'"{target}" is not of the form module:name.', fix)
    later = list(dict.fromkeys([Path.cwd(), *places]))
    enter_folder(folder)
    sys.path[1:1] = [str(place) for place in later if str(place) not in sys.path]
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise
        looked = join_words(dict.fromkeys(map(str, [folder, *later])))
        raise SpecError(
            f'There is no module "{module_name}".', f"memtest looked in {looked}.", at=module_name
        ) from None
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        known = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module_name]
        raise SpecError(f'The module {module_name} has no "{name}".', suggestion(name, known), at=name) from None


def binds(function: Any, /, *arguments: object, **keywords: object) -> bool:
    """Whether it can be called so. True if it has no signature to read, since then only a call can tell."""
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    except ValueError:
        return True
    return True
