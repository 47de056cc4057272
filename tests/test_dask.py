import subprocess
import sys
from pathlib import Path


def test_work_reaches_the_workers_equals_the_serial_result_and_survives_a_loss(tmp_path):
    program = Path(__file__).with_name("dask_program.py")
    result = subprocess.run(
        [sys.executable, program, tmp_path], capture_output=True, text=True, timeout=600
    )
    assert result.returncode == 0, result.stderr
    assert (result.stdout.count("agreed"), result.stdout.count("survived")) == (2, 2)
