"""What users may rely on for good. Add to these lists with care, and never take anything away."""

import inspect
import pkgutil

import typer.main

import memtest
from memtest._cli.app import app
from memtest._workflows.config import Workflow

NAMES = {
    "Attempt": "arguments by case configuration queued tool",
    "Blocked": "",
    "Controls": "decide",
    "CouldNotTest": "",
    "Embedder": "embed name",
    "Env": "memory namespace now tools trace",
    "Feedback": "answer by case name note right",
    "Memory": "fields name scope similarity stale text",
    "Money": "amount currency",
    "Precedent": "by fields name",
    "Refused": "",
    "Store": "forget list recall reset retain",
    "Systems": "add connection now queue remove rows schema update",
    "Tracer": "stage",
    "Trial": "answer ask now say step teach usual",
    "Unavailable": "",
    "score_task": "answer task",
}

COMMANDS = {
    "init": "--template",
    "run": "--agent --memory --trials --record --html --markdown --release --reveal --shard --all-failures --max-cost",
    "check": "",
    "steps": "",
    "doctor": "--agent --memory",
    "probe": "--agent --memory -o --output --budget --seed --incident --accept --max-cost --html --markdown --junitxml",
    "report": "--html --markdown --record --issues --all-failures",
    "compare": "--html --markdown --junitxml",
    "sign": (
        "--by --release --workflow-owner --security-owner --deployment-owner --scope --withdraw-if --agent --memory"
    ),
    "snapshot": "-o --output --agent --memory -m -k --invent --from --cases --unredacted",
    "rehearse": "--from --agent --memory --accept --drift --html --markdown --junitxml",
    "mutate": "--agent --memory -m -k --skip --max-cost --html --markdown --junitxml",
    "backtest": (
        "--cases --date --by --at-least --precedents -o --output --budget --agent --memory --record --html --markdown "
        "--junitxml --max-cost"
    ),
    "export": "-o --output --agent --memory",
    "drill": "-o --output --score --count --wrong --seed",
    "conform": "--embedder --leftovers --remove-leftovers",
    "serve": "--agent --port --python",
    "studio": "--port --no-browser",
}

KEYS = """
agent memory embedder clock today timezone timeout locale case tags redact fields precedent answer columns headers
recordings scope stages judge gate scorecard systems database_variable tools controls authorship
concurrent isolated exclude facts speakers watch watch_files record_prompts otlp_port prices
"""

PYTEST_OPTIONS = "agent memory trials record html markdown release reveal shard only all_failures"


def members(kind):
    if inspect.isfunction(kind):
        return " ".join(sorted(inspect.signature(kind).parameters))
    declared = {name for base in kind.__mro__ if base.__module__.startswith("memtest") for name in _declared(base)}
    return " ".join(sorted(name for name in declared if not name.startswith("_")))


def _declared(kind):
    return [*vars(kind), *inspect.get_annotations(kind)]


def flags(command):
    return {flag for parameter in command.params for flag in parameter.opts if flag.startswith("-")}


def test_the_public_names_and_their_members():
    assert {name: members(getattr(memtest, name)) for name in memtest.__all__} == NAMES


def test_every_module_is_private():
    assert [module.name for module in pkgutil.iter_modules(memtest.__path__) if not module.name.startswith("_")] == []


def test_the_commands_and_their_flags():
    offered = {name: flags(command) for name, command in typer.main.get_command(app).commands.items()}
    assert offered == {name: set(listed.split()) for name, listed in COMMANDS.items()}


def test_the_options_of_the_plugin(pytestconfig):
    offered = {name.removeprefix("memtest_") for name in vars(pytestconfig.option) if name.startswith("memtest_")}
    assert offered == set(PYTEST_OPTIONS.split())


def test_the_keys_of_memtest_toml():
    assert set(Workflow.model_fields) == set(KEYS.split())
