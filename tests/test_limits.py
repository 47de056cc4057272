"""Under the default limit and a cap on memory and time, oversized work is refused."""

import subprocess
import sys

import pytest

PROGRAM = """
import resource
import numpy as np
from sklearn.pipeline import make_pipeline
from skmanifoldtopo import *
from skmanifoldtopo import complexes

resource.setrlimit(resource.RLIMIT_DATA, (4 * 2**30, 4 * 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (300, 300))
rng = np.random.default_rng(0)
X, wide = rng.random((200_000, 3)), rng.random((100_000, 100))
y = (X[:, 0] > 0.5).astype(int)
for call in CALLS:
    try:
        eval(call)
    except MemoryLimitError as error:
        assert "GiB" in str(error)
    else:
        raise AssertionError(f"{call} was not refused")
"""
CALLS = [
    "GeodesicMetric().fit_transform(wide)",
    "GeodesicMetric('radius', radius=1).fit(X)",
    "GeodesicMetric(n_neighbors=100_000).fit(X)",
    "GraphKernel().fit_transform(wide)",
    "make_pipeline(GeodesicMetric(), DistanceKernel()).fit(wide)",
    "GeodesicIsomap(n_landmarks=None).fit(wide)",
    "persistence(wide)",
    "persistence(X, max_scale=1)",
    "persistence(X[:5000], max_dim=4)",
    "persistence(wide[:5000], filtration='cech', max_dim=2)",
    "nerve(X, 1)",
    "PersistenceFeatures(filtration='rips').fit([X])",
    "infer_topology(X, max_samples=200_000, metric='manhattan')",
    "CircularCoordinates(n_landmarks=100_000).fit(X)",
    "TorusMap(n_centers=100_000).fit(X, X[:, 0])",
    "LapRLSClassifier(n_components=100_000).fit(X, y)",
    "OptimalDesign(n_components=100_000).fit(X)",
    "complexes.minimal_complex([10**12] * 3)",
    "complexes.lightest_complex(X, (1, 0, 1))",
]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_oversized_work_is_refused():
    program = f"CALLS = {CALLS!r}\n{PROGRAM}"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
