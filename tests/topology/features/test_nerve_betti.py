import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group

from skmanifoldtopo import NerveBetti, nerve
from skmanifoldtopo.datasets import make_circle, make_figure_eight, make_sphere, make_torus
from skmanifoldtopo.topology._inference._report import UnreliableTopologyWarning


def test_columns_follow_the_radii_as_given(ring):
    model = NerveBetti([0.5, 0.1, 2], euler=True).set_output(transform="pandas")
    table = model.fit_transform([ring, ring[:1], ring[:0]])
    assert list(table.columns[:4]) == ["betti0_r0", "betti1_r0", "euler_r0", "betti0_r1"]
    assert_array_equal(table, [[1, 1, 0, 20, 0, 20, 1, 0, 1], [1, 0, 1] * 3, [0] * 9])


@pytest.mark.parametrize("dim", [2, 3, 9])
def test_counts_are_those_of_the_whole_nerve(rng, dim):
    clouds = rng.normal(size=(4, 12, dim))
    radii = np.sqrt(dim) * np.array([0.3, 0.6, 0.8])
    found = NerveBetti(radii, max_dim=1, field=3, euler=True).fit_transform(clouds)
    for cloud, row in zip(clouds, found.reshape(4, 3, 3), strict=True):
        nerves = [nerve(cloud, radius, max_dim=None) for radius in radii]
        assert_array_equal(
            row, [(*item.betti_numbers(3, max_dim=1), item.euler_characteristic) for item in nerves]
        )


def test_euler_characteristic_includes_degrees_above_max_dim():
    assert_array_equal(
        NerveBetti(0.6, euler=True).fit_transform([make_sphere(200)[0]]), [[1, 0, 2]]
    )


def test_a_row_is_described_by_its_nearest_fitted_rows(rng):
    train, test = rng.normal(size=(2, 40, 5))
    nearest = train[cdist(test, train).argsort()[:, :10]]
    model = NerveBetti([0.8, 1.1], n_neighbors=10)
    expected = model.fit_transform(nearest)
    assert_array_equal(model.fit(train).transform(test), expected)
    assert_array_equal(model.set_params(n_jobs=2).transform(sparse.csr_array(test)), expected)


def test_auto_infers_each_cloud_in_its_own_unit():
    clouds = [
        1e-6 * make_circle(300, noise=0.02, n_features=3)[0],
        make_figure_eight(500, n_features=3)[0],
        1e6 * make_sphere(600)[0],
        make_torus(1500)[0],
        np.empty((0, 3)),
    ]
    model = NerveBetti(max_dim=2, euler=True)
    expected = [[1, 1, 0, 0], [1, 2, 0, -1], [1, 0, 1, 2], [1, 2, 1, 0], [0, 0, 0, 0]]
    assert_array_equal(model.fit_transform(clouds), expected)
    assert model.radii_ is None


def test_auto_warns_once_of_clouds_too_small_to_judge(ring):
    with pytest.warns(UnreliableTopologyWarning, match="2 of 3 clouds, first cloud 1") as caught:
        NerveBetti(n_jobs=2).fit_transform([make_circle(300)[0], ring[:3], ring[:4]])
    assert [warning.filename for warning in caught] == [__file__]


def test_auto_learns_radii_for_a_table(rng):
    table = rng.normal(size=(250, 3))
    model = NerveBetti()
    expected, radii = model.fit_transform(table), model.radii_
    assert (np.diff(radii) > 0).all()
    assert expected.std(axis=0).all()
    turned = table @ ortho_group.rvs(3, random_state=0)
    for changed, unit in [(table * 1e170, 1e170), (turned, 1), (table + 1e9, 1)]:
        assert_array_equal(model.fit_transform(changed), expected)
        assert_allclose(model.radii_, unit * radii, rtol=1e-5)
    assert_array_equal(model.fit(np.vstack([table[::-1], table[:9]])).transform(table), expected)


def test_a_table_of_equal_rows():
    assert_array_equal(NerveBetti().fit_transform(np.ones((4, 2))), [[1, 0] * 5] * 4)


@pytest.mark.parametrize("radius", [-1, np.nan, "small", [], [0.1, None], [[0.1]], None])
def test_a_bad_radius_is_named(ring, radius):
    with pytest.raises(ValueError, match="radius"):
        NerveBetti(radius).fit([ring])


def test_diagrams_are_refused():
    with pytest.raises(ValueError, match="PersistenceFeatures"):
        NerveBetti().fit([[np.ones((2, 2))]])
