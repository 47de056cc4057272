"""The package as users get it: from a wheel, read-only, and with workers sharing its cache."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

from skmanifoldtopo import nerve, persistence

ROOT = Path(__file__).parents[1]
# One small kernel, which is compiled at once.
JOB = """
def job():
    from skmanifoldtopo._utils import always_compiling, modular_inverse
    with always_compiling():
        return modular_inverse(4, 7)
"""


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


# Permissions do not stop root, so refuse the files by which numba tests and fills a folder.
READ_ONLY = """
import os, tempfile
def refusing(function):
    def call(*args, **kwargs):
        if {folder!r} in str((args, kwargs)):
            raise PermissionError
        return function(*args, **kwargs)
    return call
tempfile.TemporaryFile, os.replace = refusing(tempfile.TemporaryFile), refusing(os.replace)
"""


def test_kernels_run_with_nowhere_to_cache_them(installed, tmp_path):
    program = f"{READ_ONLY.format(folder='')}\n{JOB}\nprint(job())"
    output = run(program, installed, NUMBA_DEBUG_CACHE="1", NUMBA_CACHE_DIR=str(tmp_path))
    assert output == "2\n"


@pytest.mark.parametrize("is_beside_package", [True, False])
def test_a_cache_is_read_without_write_access(installed, tmp_path, is_beside_package):
    folder = str(installed if is_beside_package else tmp_path / "kernels")
    variables = {
        "NUMBA_CACHE_DIR": "" if is_beside_package else folder,
        "NUMBA_DEBUG_CACHE": "1",
        "XDG_CACHE_HOME": str(tmp_path / "home"),
    }
    for index in installed.rglob("*.nbi"):
        index.unlink()
    program = f"{JOB}\njob()"
    run(program, installed, **variables)
    output = run(READ_ONLY.format(folder=Path(folder).name) + program, installed, **variables)
    assert re.search(rf"data loaded from .*{Path(folder).name}", output)
    assert "data saved" not in output


def test_workers_load_the_kernels_that_the_parent_compiled(tmp_path):
    program = f"""
from joblib import Parallel, delayed
{JOB}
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


def test_an_edit_to_another_file_gives_fresh_kernels_and_old_files_stay_unread(installed, tmp_path):
    package = tmp_path / "skmanifoldtopo"
    shutil.copytree(
        installed / "skmanifoldtopo", package, ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "inner.py").write_text("ANSWER = 1")
    (package / "outer.py").write_text(
        "from ._utils import kernel\nfrom .inner import ANSWER\n"
        "@kernel(is_hot=True)\ndef answer():\n    return ANSWER"
    )
    program = "from skmanifoldtopo.outer import answer; print(answer())"
    variables = {"NUMBA_CACHE_DIR": str(tmp_path / "kernels"), "NUMBA_DEBUG_CACHE": "1"}
    assert run(program, tmp_path, **variables).endswith("\n1\n")
    assert "data loaded" in run(program, tmp_path, **variables)
    old_files = list(tmp_path.rglob("*.nb[ic]"))
    for path in old_files:
        path.write_text("reading this would crash")
    (package / "inner.py").write_text("ANSWER = 22")
    assert run(program, tmp_path, **variables).endswith("\n22\n")
    assert old_files
    assert not any(path.exists() for path in old_files)


@pytest.mark.parametrize(
    ("system", "machine", "python", "has_wheel"),
    [
        ("linux", "x86_64", "3.11", True),
        ("win32", "AMD64", "3.14", True),
        ("darwin", "arm64", "3.13", True),
        ("linux", "aarch64", "3.12", False),
        ("win32", "ARM64", "3.12", False),
        ("linux", "x86_64", "3.15", False),
    ],
)
def test_gudhi_is_required_where_it_has_a_wheel(system, machine, python, has_wheel):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    (gudhi,) = (Requirement(line) for line in project["dependencies"] if line.startswith("gudhi"))
    platform = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    assert gudhi.marker.evaluate(platform) == has_wheel


def test_a_call_that_needs_gudhi_says_how_to_get_it(monkeypatch, ring):
    for name in {"gudhi", *(name for name in sys.modules if name.startswith("gudhi."))}:
        monkeypatch.setitem(sys.modules, name, None)
    assert len(persistence(ring, max_dim=2)[1]) == 1
    for call in lambda: persistence(ring, max_dim=3), nerve(ring, 0.5).to_simplex_tree:
        with pytest.raises(ImportError, match="conda-forge gudhi"):
            call()
