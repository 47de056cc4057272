"""The contract that every entry of the table of filtrations keeps."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import skmanifoldtopo
from skmanifoldtopo import PersistenceDiagrams, bottleneck_distance
from skmanifoldtopo.topology import FILTRATIONS

ANGLES = np.arange(24) * np.pi / 12
RING = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
# For each filtration: its input_type, a sample with one loop, and that loop's birth and death.
KNOWN = {
    "rips": ("clouds", RING, (2 * np.sin(np.pi / 24), np.sqrt(3))),
    "cech": ("clouds", RING, (np.sin(np.pi / 24), 1)),
    "cubical": ("images", np.array([[1, 2, 3], [0, 9, 4], [7, 6, 5]]), (6, 9)),
    "lower_star": ("graphs", np.array([9, 0, 1, 2, 3, 4]), (4, 9)),
}
# A value other than the default for each option that only some filtrations honour.
OPTIONS = {
    "metric": "manhattan",
    "metric_params": {"p": 3},
    "n_landmarks": 10,
    "dtm_neighbors": 3,
    "representatives": True,
    "superlevel": True,
    "values": [3, 1, 2, 0, 5, 4],
    "extended": True,
}
pytestmark = pytest.mark.parametrize("name", FILTRATIONS)


def persistence(sample, **options):
    """Under "lower_star" the sample is the values, on a fan of triangles round vertex 0."""
    if options["filtration"] == "lower_star":
        sample, options = [(0, k, k % 5 + 1) for k in range(1, 6)], {"values": sample} | options
    return skmanifoldtopo.persistence(sample, **options)


@pytest.fixture
def sample(name, rng):
    return KNOWN[name][1] + rng.normal(0, 0.2, KNOWN[name][1].shape)


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert_allclose(ours[np.lexsort(ours.T)], theirs[np.lexsort(theirs.T)], atol=1e-12)


@pytest.mark.parametrize("field", [2, 3])
def test_the_known_loop(name, field):
    _, sample, loop = KNOWN[name]
    diagrams = persistence(sample.tolist(), filtration=name, field=field)
    assert (diagrams.filtration, diagrams.field) == (name, field)
    assert_allclose(diagrams[1], [loop])


@pytest.mark.parametrize("max_dim", range(4))
def test_the_form_of_the_result(name, sample, max_dim):
    sample.flags.writeable = False
    diagrams = persistence(sample, filtration=name, max_dim=max_dim)
    assert len(diagrams) == max_dim + 1 and np.isinf(diagrams[0]).sum() == 1
    for bars in diagrams:
        lifetimes = bars[:, 1] - bars[:, 0]
        assert bars.dtype == np.float64 and bars.shape[1:] == (2,) and (lifetimes > 0).all()
        assert_array_equal(lifetimes, np.sort(lifetimes))
    assert_same(diagrams, persistence(sample, filtration=name, max_dim=3, n_jobs=2)[: max_dim + 1])
    assert_same(pickle.loads(pickle.dumps(diagrams)), diagrams)


def test_max_scale_cuts_the_bars(name, sample):
    whole = persistence(sample, filtration=name)
    cut = whole[1][-1].mean()
    expected = [np.where(bars > cut, np.inf, bars)[bars[:, 0] <= cut] for bars in whole]
    assert_same(persistence(sample, filtration=name, max_scale=cut), expected)


def test_bars_follow_the_unit(name, sample):
    found = [bars / 1e100 for bars in persistence(1e100 * sample, filtration=name)]
    assert_same(found, persistence(sample, filtration=name))


def test_bars_move_no_more_than_the_entry_says(name, sample, rng):
    moves = rng.normal(0, 0.01, sample.shape)
    before, after = (persistence(x, filtration=name) for x in (sample, sample + moves))
    bound = FILTRATIONS[name].stability * np.linalg.norm(moves, axis=-1).max()
    assert 0 < bottleneck_distance(before, after) <= bound


@pytest.mark.parametrize("option", OPTIONS)
def test_an_option_is_honoured_or_refused(name, sample, option):
    assert set(FILTRATIONS[name].takes) <= set(OPTIONS)
    options = {"filtration": name, "metric": "minkowski", option: OPTIONS[option]}
    if option not in FILTRATIONS[name].takes:
        with pytest.raises(ValueError, match=f"cannot take {option}="):
            persistence(sample, **options)
    elif option == "representatives":
        assert persistence(sample, **options).birth_simplex(1)
    else:
        plain = persistence(sample, filtration=name)
        assert bottleneck_distance(list(persistence(sample, **options)), list(plain)) > 0


def test_the_transformer_gives_the_same(name, sample):
    model = PersistenceDiagrams(filtration=name, input_type=KNOWN[name][0], max_dim=2)
    if name == "lower_star":
        graph = np.diag(sample) + np.roll(np.eye(6), 1, axis=0)
        expected = skmanifoldtopo.persistence(graph, values=sample, max_dim=2, extended=True)
        whole, empty = model.set_params(views="diagonal").fit_transform([graph, graph[:0, :0]])
    else:
        expected = persistence(sample, filtration=name, max_dim=2)
        whole, empty = model.fit_transform([sample, sample[:0]])
    assert_same(whole, expected)
    assert [bars.shape for bars in empty] == [(0, 2)] * 3


def test_nan_is_refused(name, sample):
    sample.flat[3] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        persistence(sample, filtration=name)
