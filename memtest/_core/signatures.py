"""Checking that an agent's methods can be called as memtest will call them."""

import inspect
from collections.abc import Callable
from typing import Any

from memtest._core.agents import METHODS
from memtest._core.errors import Problem, SpecError
from memtest._core.io.loading import binds

_COMMON_WORDS = ("settle", "feedback")
"""With other arguments, these are the agent's own business, such as settling a payment."""


def _signature(method: str) -> str:
    return f"def {method}({', '.join(['self', *METHODS[method]])})"


def checked_methods(agent: Any, own_memory: bool) -> frozenset[str]:
    """The methods of an agent's class, or of an agent. Raises SpecError with the right signature for each wrong one."""
    title = _title(agent)
    present = frozenset(method for method in METHODS if getattr(agent, method, None) is not None)
    present -= {method for method in _COMMON_WORDS if method in present and not _has_right_signature(agent, method)}
    problems = []
    for method in METHODS:
        if method in present and not _has_right_signature(agent, method):
            problems.append(_wrong_signature(agent, method))
    if "ask" not in present:
        problems.append(Problem(f"{title} has no ask() method.", f"Add: {_signature('ask')}"))
    if own_memory and "reset" not in present:
        cause = f'{title} has no reset() method, which memory = "own" needs so that each scenario starts empty.'
        problems.append(Problem(cause, f"Add: {_signature('reset')}"))
    if problems:
        raise SpecError.of(problems)
    return present


def _wrong_signature(agent: Any, method: str) -> Problem:
    return Problem(f"{_title(agent)}.{method} has the wrong signature.", f"It must be: {_signature(method)}")


def _title(agent: Any) -> str:
    return agent.__name__ if inspect.isclass(agent) else type(agent).__name__


def require_signature(agent: Any, method: str) -> None:
    if not _has_right_signature(agent, method):
        raise SpecError.of([_wrong_signature(agent, method)])


def has_settle(agent: Any) -> bool:
    """A `settle` that needs arguments is the agent's own business, such as settling a payment."""
    return getattr(agent, "settle", None) is not None and _has_right_signature(agent, "settle")


def _has_right_signature(agent: Any, method: str) -> bool:
    function, wanted = getattr(agent, method), METHODS[method]
    if not callable(function):
        return False
    static = inspect.getattr_static(agent, method, None)
    takes_self = hasattr(static, "__get__") and not isinstance(static, staticmethod | classmethod)
    arguments = ("self", *wanted) if inspect.isclass(agent) and takes_self else wanted
    try:
        bound = inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    except ValueError:
        return True
    return all(name == value for name, value in bound.arguments.items() if name in wanted)


def builder(factory: Callable[..., Any]) -> Callable[[object], Any]:
    """A function from `env` to a new agent, whether or not the factory takes `env`."""
    title = getattr(factory, "__name__", repr(factory))
    if not callable(factory):
        raise SpecError(f"{title} is not a class.", "Name the agent's class, not an instance of it.")
    try:
        signature = inspect.signature(factory)
    except ValueError:
        return lambda _: factory()
    named = signature.parameters.get("env")
    if named and named.kind is not named.POSITIONAL_ONLY and binds(factory, env=None):
        return lambda env: factory(env=env)
    if binds(factory):
        return lambda _: factory()
    if binds(factory, None):
        return factory
    raise SpecError(
        f"{title}.__init__ has the wrong signature.", "It must be: def __init__(self, env), or take nothing."
    )
