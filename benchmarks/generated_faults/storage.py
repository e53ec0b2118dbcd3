"""A stand-in for a database: tables that outlive an agent's restart, kept apart by namespace."""

_NAMESPACES: dict[str, dict[str, list]] = {}


def table(namespace: str, name: str) -> list:
    return _NAMESPACES.setdefault(namespace, {}).setdefault(name, [])


def drop(namespace: str) -> None:
    _NAMESPACES.pop(namespace, None)
