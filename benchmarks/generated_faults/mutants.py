"""Mutants of a sound agent: its module with one node of the syntax tree replaced."""

import ast
import copy
import inspect
from collections.abc import Iterator
from functools import partial

from benchmarks.generated_faults.workflows import Benchmark

OPERATORS = {
    ast.LtE: [ast.Lt, ast.GtE, ast.Eq, ast.NotEq],
    ast.GtE: [ast.Gt, ast.LtE, ast.Eq],
    ast.Gt: [ast.GtE, ast.Lt, ast.NotEq],
    ast.Eq: [ast.NotEq, ast.LtE, ast.GtE, ast.In],
    ast.NotEq: [ast.Eq, ast.Lt, ast.Gt],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.IsNot: [ast.Is],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Add: [ast.Sub],
    ast.Mult: [ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
}
PAIRS = [
    ("vendor", "category"),
    ("valid_from", "valid_until"),
    ("name", "by"),
    ("ruling", "invoice"),
    ("name", "number"),
    ("rulings", "rows"),
    ("same_vendor", "same_category"),
    ("has_started", "has_not_ended"),
    ("has_number", "new_number"),
]


def _swaps(name: str) -> Iterator[str]:
    for first, second in PAIRS:
        if name == first:
            yield second
        elif name == second:
            yield first


def _with(node: ast.AST, **changes) -> ast.AST:
    replacement = copy.copy(node)
    vars(replacement).update(changes)
    return replacement


def _replacements(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Compare(ops=[operator]):
            for other in OPERATORS.get(type(operator), []):
                yield _with(node, ops=[other()])
            yield ast.Constant(True)
            yield ast.Constant(False)
        case ast.BoolOp(op=operator, values=values):
            yield _with(node, op=OPERATORS[type(operator)][0]())
            for dropped in values:
                kept = [value for value in values if value is not dropped]
                yield kept[0] if len(kept) == 1 else _with(node, values=kept)
        case ast.BinOp(op=operator):
            for other in OPERATORS.get(type(operator), []):
                yield _with(node, op=other())
            yield node.left
            yield node.right
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield ast.Constant(value + 1)
            yield ast.Constant(value - 1)
        case ast.Constant(value=str(name)):
            for other in _swaps(name):
                yield ast.Constant(other)
        case ast.Name(id=name, ctx=ast.Load()):
            for other in _swaps(name):
                yield _with(node, id=other)
        case ast.Attribute(attr=name, ctx=ast.Load()):
            for other in _swaps(name):
                yield _with(node, attr=other)
        case ast.Call(func=ast.Attribute(value=receiver), args=[]):
            yield receiver
        case ast.Call(args=[argument]):
            yield argument
        case ast.If():
            yield _with(node, test=ast.Constant(True))
            yield ast.Pass()
        case ast.Assign() | ast.Expr(value=ast.Call()) | ast.For() | ast.Raise():
            yield ast.Pass()


class _Replace(ast.NodeTransformer):
    def __init__(self, old: ast.AST, new: ast.AST) -> None:
        self.old, self.new = old, new

    def visit(self, node: ast.AST) -> ast.AST:
        return self.new if node is self.old else self.generic_visit(node)


def _build(source: str, class_name: str, position: int, choice: int) -> type:
    tree = ast.parse(source)
    node = list(ast.walk(tree))[position]
    tree = _Replace(node, list(_replacements(node))[choice]).visit(tree)
    module = {"__name__": __name__}
    exec(compile(ast.fix_missing_locations(tree), "<mutant>", "exec"), module)
    return module[class_name]


def _first_line(node: ast.AST) -> str:
    return ast.unparse(node).splitlines()[0]


def mutants(workflow: Benchmark) -> Iterator[tuple[str, partial]]:
    """Yield a description of each mutant, and a function that builds its class."""
    source = inspect.getsource(inspect.getmodule(workflow.sound))
    for position, node in enumerate(ast.walk(ast.parse(source))):
        for choice, replacement in enumerate(_replacements(node)):
            change = f"`{_first_line(node)}` becomes `{_first_line(replacement)}`"
            description = f"line {node.lineno}, column {node.col_offset}: {change}"
            yield description, partial(_build, source, workflow.sound.__name__, position, choice)
