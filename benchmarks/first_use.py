"""What a new user waits for: the import, and the README's example before and after compiling."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from .harness import best_time, print_table

README = Path(__file__).parents[1] / "README.md"
IMPORT = """import time, sklearn
start = time.perf_counter()
import skmanifoldtopo
print(time.perf_counter() - start)"""
SETUP = """from skmanifoldtopo import betti_numbers, datasets, persistence
X = datasets.make_torus(1000)[0]
"""


def run(program, cache):
    environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
    return subprocess.check_output([sys.executable, "-c", program], env=environment)


def row(name, program):
    with tempfile.TemporaryDirectory() as cache:
        first = best_time(lambda: run(program, cache), budget=0.01)[0]
        return name, first, best_time(lambda: run(program, cache), budget=3)[0]


def main(wanted):
    example = re.search(r"```python\n(.*?)```", README.read_text(encoding="utf-8"), re.DOTALL)[1]
    calls = ["persistence(X)", "persistence(X, filtration='cech')", "betti_numbers(X)"]
    programs = {"README example": example, **{f"`{call}`": SETUP + call for call in calls}}
    chosen = [item for item in programs.items() if any(part in item[0] for part in wanted or [""])]
    print_table(["Whole process", "Empty cache (s)", "Later (s)"], (row(*item) for item in chosen))
    seconds = min(float(run(IMPORT, "")) for _ in range(3))
    print(f"\nImporting adds {seconds:.2f} s to importing scikit-learn.")


if __name__ == "__main__":
    main(sys.argv[1:])
