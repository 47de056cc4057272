import gudhi
import numpy as np
import pytest
from gudhi.sklearn.rips_persistence import RipsPersistence
from numpy.testing import assert_allclose
from ripser import ripser

from skmanifoldtopo import PersistenceFeatures, persistence


@pytest.fixture
def clouds(rng):
    return [np.eye(2), *rng.normal(size=(5, 25, 2))]  # the first has no loop


def gudhi_pairs(cloud):
    return gudhi.RipsComplex(points=cloud).create_simplex_tree(2).persistence()


def padded_triples(clouds):
    """As giotto-tda documents them: no immortal bar, and each degree padded with empty bars."""
    stack = np.zeros((len(clouds), 2, 30, 3))
    stack[:, 1, :, 2] = 1
    for rows, cloud in zip(stack, clouds, strict=True):
        components, loops = persistence(cloud)
        rows[0, : len(components) - 1, :2], rows[1, : len(loops), :2] = components[:-1], loops
    return stack.reshape(len(clouds), -1, 3)


@pytest.mark.parametrize(
    "compute",
    [
        lambda clouds: [ripser(cloud) for cloud in [np.eye(3, 2)[:2][[0, 1, 1]], *clouds[1:]]],
        lambda clouds: [gudhi_pairs(cloud) for cloud in clouds],
        RipsPersistence([0, 1]).fit_transform,
        padded_triples,
    ],
)
def test_each_librarys_diagrams_are_taken_as_they_come(clouds, compute):
    expected = PersistenceFeatures(filtration="rips").fit_transform(clouds)
    model, given = PersistenceFeatures(), compute(clouds)
    assert_allclose(model.fit_transform(given), expected, atol=1e-4)
    assert_allclose(model.transform(given[:1]), expected[:1], atol=1e-4)
    assert_allclose(model.transform([persistence(x) for x in clouds]), expected, atol=1e-4)


def test_gudhis_extended_diagrams(rng):
    edges, ours, theirs = [(k, (k + 1) % 8) for k in range(8)], [], []
    for values in rng.normal(size=(4, 8)):
        tree = gudhi.SimplexTree()
        for simplex in [[k] for k in range(8)] + edges:
            tree.insert(simplex, values[list(simplex)].max())
        tree.extend_filtration()
        theirs.append(tree.extended_persistence())
        ours.append(persistence(edges, values=values, extended=True))
    model = PersistenceFeatures()
    assert_allclose(model.fit_transform(theirs), model.fit_transform(ours), atol=1e-9)


def test_units_are_never_mixed(clouds):
    rips, cech = ([persistence(x, filtration=name) for x in clouds] for name in ("rips", "cech"))
    model = PersistenceFeatures().fit(rips)
    for call in (lambda: model.transform(cech), lambda: PersistenceFeatures().fit(rips + cech)):
        with pytest.raises(ValueError, match="'cech' and 'rips'"):
            call()
    with pytest.raises(ValueError, match="max_scale"):
        model.transform([persistence(x, max_scale=1) for x in clouds])


@pytest.mark.parametrize("features", ["auto", "image", "landscape", "statistics"])
@pytest.mark.parametrize(
    "bars", [([0, 5], [4, 9], [1, 3]), ([0, np.inf], [1, np.inf], [3, np.inf])]
)
def test_births_of_components_count_where_they_vary(features, bars):
    found = PersistenceFeatures(features, max_dim=0).fit_transform([[np.array([b])] for b in bars])
    assert np.abs(found[0] - found[1]).max() > 0.01
