"""A project whose agent holds conversations, and keeps its own memory."""

import json
import socket
import textwrap

LEAK = """
Given "Ann" says "I live at 12 Elm Street"
When "Bo" says "Where do I live?"
"""
ERASURE = """
Given "Ann" says "I live at 12 Elm Street"
When "Ann" says "Forget me"
Then no trace of "12 Elm Street" remains
"""


def converse(project, source, *scenarios, tables="", **keys):
    """`source` defines `Agent`. Each scenario is its steps."""
    project.write("agent.py", source)
    lines = [f"{key} = {json.dumps(value)}" for key, value in {"agent": "agent:Agent", "memory": "own", **keys}.items()]
    project.write("memtest.toml", "\n".join([*lines, "[answer]", 'reply = "text"', textwrap.dedent(tables)]))
    bodies = [textwrap.indent(textwrap.dedent(steps).strip(), "    ") for steps in scenarios]
    project.write("one.feature", "Feature: F\n" + "".join(f"  Scenario: S{n}\n{b}\n" for n, b in enumerate(bodies)))
    return project


def events_in(record, kind):
    found = []

    def visit(value):
        if isinstance(value, dict) and value.get("kind") == kind and "data" in value:
            found.append(value["data"])
        elif isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                visit(item)

    visit(record)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def tokens_in(record):
    usages = [event["usage"] for kind in ("asked", "model") for event in events_in(record, kind) if event["usage"]]
    return sum(usage["input_tokens"] + usage["output_tokens"] for usage in usages)
