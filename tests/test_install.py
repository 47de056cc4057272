"""The package as users get it: from a wheel, read-only, and with workers sharing its cache."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]
FIT = "GeodesicMetric('ambient').fit_transform([[0.0], [2.0]])"


def run(program, folder, **variables):
    result = subprocess.run(
        [sys.executable, "-c", program],
        cwd=folder,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    wheel = next(WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"]))
    assert wheel.endswith("py3-none-any.whl")
    subprocess.run([sys.executable, "-m", "zipfile", "-e", wheel, folder], check=True)
    return folder


def test_the_readme_example_runs_from_the_wheel(installed):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]
    output = run(f"{example}\nimport skmanifoldtopo; print(skmanifoldtopo.__file__)", installed)
    assert "Verdict: better" in output
    assert str(installed) in output
    assert (installed / "skmanifoldtopo" / "py.typed").exists()


def test_kernels_run_with_nowhere_to_cache_them(installed):
    # Permissions do not stop root, so refuse the trial file by which numba tests each folder.
    program = f"""
import tempfile
def refuse(*args, **kwargs):
    raise PermissionError
tempfile.TemporaryFile = refuse
from skmanifoldtopo import GeodesicMetric
print({FIT}[0, 1])
"""
    assert run(program, installed, NUMBA_DEBUG_CACHE="1") == "2.0\n"


def test_workers_load_the_kernels_that_the_parent_compiled(tmp_path):
    program = f"""
from joblib import Parallel, delayed
from skmanifoldtopo import GeodesicMetric
job = lambda: {FIT}
job()
print("WORKERS")
Parallel(2, backend="loky")(delayed(job)() for _ in range(2))
"""
    variables = {
        "NUMBA_CACHE_DIR": str(tmp_path),
        "NUMBA_DEBUG_CACHE": "1",
        "PYTHONUNBUFFERED": "1",
    }
    parent, workers = run(program, tmp_path, **variables).split("WORKERS")
    assert "data saved" in parent
    assert "data loaded" in workers
    assert "data saved" not in workers
