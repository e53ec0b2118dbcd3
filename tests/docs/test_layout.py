"""The rules of the layout that import-linter does not hold."""

import ast
from collections import Counter

from harness import ROOT


def test_no_public_class_name_is_used_twice():
    trees = [ast.parse(path.read_bytes()) for path in (ROOT / "memtest").rglob("*.py")]
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []
