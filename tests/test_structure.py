"""Rules about the code itself that no linter knows."""

import ast
from collections import Counter

from core.compiled import kernel_sources
from tests.helpers import ROOT

TREES = {
    path: ast.parse(path.read_bytes())
    for package in ("app", "core")
    for path in (ROOT / package).rglob("*.py")
}


def test_no_two_classes_share_a_name():
    nodes = (node for tree in TREES.values() for node in tree.body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_kernel_cache_is_named_after_every_file_that_a_kernel_takes_something_from():
    """Or numba would run stale code after that file had changed."""
    hashed, needed = set(kernel_sources()), set()
    for path, tree in TREES.items():
        homes = {}
        for node in tree.body:
            for alias in node.names if isinstance(node, ast.ImportFrom) else ():
                module = ROOT.joinpath(*node.module.split("."))
                homes[alias.name] = (
                    module / alias.name if module.is_dir() else module
                ).with_suffix(".py")
        for node in tree.body:
            if any(
                ast.unparse(each).endswith("kernel") for each in getattr(node, "decorator_list", ())
            ):
                used = {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
                needed |= {path, *(homes[name] for name in used & homes.keys())}
    needed = {path for path in needed if path.is_relative_to(ROOT / "core")}
    assert len(needed) > 20 and needed - hashed == set()
