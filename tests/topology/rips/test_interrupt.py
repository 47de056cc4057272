import _thread
import signal
import threading

import numpy as np
import pytest
from scipy.spatial.distance import squareform

from skmanifoldtopo import PersistenceFeatures, nerve, persistence

RNG = np.random.default_rng(0)
LENGTHS, POINTS = squareform(RNG.random(80 * 79 // 2)), RNG.normal(size=(600, 30))
CLOUDS = RNG.random((64, 150, 2))
CALLS = {
    "small sweep": lambda: persistence(LENGTHS, metric="precomputed", max_dim=2),
    "large sweep": lambda: persistence(POINTS, max_dim=2, n_jobs=2),
    "cech": lambda: persistence(POINTS[:, :3], filtration="cech"),
    "nerve": lambda: nerve(CLOUDS[0], 0.3),
    "features": lambda: PersistenceFeatures("betti").fit(CLOUDS),
}


@pytest.fixture
def ctrl_c_raises():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    yield
    signal.signal(signal.SIGINT, previous)


# The garbage collector reports an interrupt that it swallows; it must still be raised.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("name", CALLS)
def test_ctrl_c_is_a_keyboard_interrupt_wherever_it_lands(name, ctrl_c_raises):
    CALLS[name]()  # compiles
    for delay in np.linspace(0.001, 0.05, 15):
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(delay, _thread.interrupt_main).start()
            while True:
                CALLS[name]()
