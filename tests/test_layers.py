"""The package's shape: imports point down, and importing it is cheap."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import skmanifoldtopo

PACKAGE = Path(skmanifoldtopo.__file__).parent
LAYERS = [
    ["_utils"],
    ["_linalg"],
    ["datasets", "complexes", "trees"],
    ["neighbors"],
    ["graph"],
    ["geometry"],
    ["topology"],
    ["embedding", "learning", "cluster"],
    ["model_selection", "plotting"],
]
LAYER_OF = {name: level for level, names in enumerate(LAYERS) for name in names}


def imported_modules(path):
    """Yield the dotted name, as a list, of everything that a source file imports."""
    home = list(path.relative_to(PACKAGE.parent).parent.parts)
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = home[: len(home) + 1 - node.level] if node.level else []
            base += node.module.split(".") if node.module else []
            yield from ([*base, alias.name] for alias in node.names)


@pytest.mark.parametrize("subpackage", sorted(p.parent.name for p in PACKAGE.glob("*/__init__.py")))
def test_imports_point_down_and_use_no_private_names(subpackage):
    for path in (PACKAGE / subpackage).rglob("*.py"):
        for root, *rest in imported_modules(path):
            where = f"{path.name} imports {'.'.join([root, *rest])}"
            if root == "skmanifoldtopo" and rest[0] != subpackage:
                assert LAYER_OF[rest[0]] < LAYER_OF[subpackage], where
                assert not rest[1].startswith("_"), where
            elif root in ("numba", "llvmlite"):
                assert path.parent.name == "_compiled", where
            elif root == "sklearn":
                # _safe_indexing is in scikit-learn's public API reference despite its name.
                assert not any(part.startswith("_") for part in set(rest) - {"_safe_indexing"}), (
                    where
                )


def test_no_folder_holds_over_sixteen_files():
    for root in (PACKAGE, Path(__file__).parent):
        sizes = Counter(path.parent for path in root.rglob("*.py"))
        assert max(sizes.values()) <= 16, sizes.most_common(1)


def test_importing_compiles_nothing_and_loads_no_optional_library():
    program = """
import gc, sys
from skmanifoldtopo import *
from numba.core.dispatcher import Dispatcher
assert not {"gudhi", "matplotlib"} & set(sys.modules)
kernels = [item for item in gc.get_objects() if issubclass(type(item), Dispatcher)]
assert kernels and not any(kernel.signatures for kernel in kernels)
import skmanifoldtopo
assert skmanifoldtopo.datasets.make_torus and skmanifoldtopo.plotting.plot_topology
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
