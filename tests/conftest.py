import matplotlib
import numpy as np
import pytest

from skmanifoldtopo._utils import always_compiling

matplotlib.use("Agg")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def ring():
    """The regular 20-gon on the unit circle."""
    angles = np.arange(20) * 2 * np.pi / 20
    return np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.fixture
def arc():
    """60 near-even points, in order, on 4 radians of the unit circle."""
    angles = np.linspace(0, 4, 60) + np.random.default_rng(0).uniform(-0.01, 0.01, 60)
    return np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.fixture(autouse=True, scope="session")
def compiled_kernels():
    """Test the machine code, even while the cache is empty."""
    with always_compiling():
        yield
