import numpy as np
import pytest
from gudhi import representations
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from skmanifoldtopo import PersistenceFeatures

RAW = ["betti", "landscape", "silhouette", "image", "entropy", "statistics"]


@pytest.fixture
def diagrams(rng):
    return [np.sort(rng.normal(size=(size, 2))) for size in (1, 2, 7, 60, 300)]


def vectorizer(features, **options):
    return PersistenceFeatures(features, input_type="diagrams", **options)


def lifetime(bar):
    return bar[1] - bar[0]


@pytest.mark.parametrize("spread", [1, 2])  # 2: new bars reach beyond the fitted grid
def test_curves_match_gudhi(diagrams, spread):
    model = vectorizer(["betti", "landscape", "silhouette"], n_landscapes=3).fit(diagrams)
    diagrams = [spread * bars for bars in diagrams]
    (grid,) = model.scales_
    span = {"sample_range": [grid[0], grid[-1]], "resolution": 100}
    expected = [
        representations.BettiCurve(predefined_grid=grid).fit_transform(diagrams),
        representations.Landscape(3, **span).fit_transform(diagrams) / np.sqrt(2),
        representations.Silhouette(lifetime, **span).fit_transform(diagrams) / np.sqrt(2),
    ]
    assert_allclose(model.transform(diagrams), np.hstack(expected), atol=1e-11)


@pytest.mark.parametrize("bandwidth", [0.1, 1, 6])
def test_images_are_sums_of_gaussians(diagrams, bandwidth):
    model = vectorizer("image", image_size=9, bandwidth=bandwidth).fit(diagrams)
    births, deaths = np.concatenate(diagrams).T
    for bars in [*diagrams, 1.5 * diagrams[3], 1e6 * diagrams[2], np.array([[0, 1], [0, 2.0]])]:
        lives = bars[:, 1] - bars[:, 0]
        rows, columns = (
            (bars[:, 0] - births.min()) / np.ptp(births),
            lives / (deaths - births).max(),
        )
        down, across = (
            stats.norm.pdf(np.arange(9) + 0.5, 9 * x[:, None], bandwidth) for x in (rows, columns)
        )
        expected = np.einsum("b,bi,bj->ij", lives, down, across)
        assert_allclose(model.transform([bars]).reshape(9, 9), expected, atol=1e-11)


def test_entropy_and_statistics(diagrams):
    table = vectorizer(["entropy", "statistics"]).set_output(transform="pandas")
    for (_, row), bars in zip(table.fit_transform(diagrams).iterrows(), diagrams, strict=True):
        quantities = {"birth": bars[:, 0], "death": bars[:, 1], "lifetime": lifetime(bars.T)}
        lives = quantities["lifetime"]
        expected = {
            "entropy": stats.entropy(lives),
            "count": len(bars),
            "lifetime_total": sum(lives),
        }
        for name, values in quantities.items():
            expected |= {
                f"{name}_{f}": getattr(np, f)(values) for f in ("mean", "std", "min", "max")
            }
        longest = [*sorted(lives, reverse=True), *[0] * 10]
        expected |= {f"longest_{rank}": longest[rank] for rank in range(10)}
        assert row.to_dict() == pytest.approx(expected)


def test_known_values():
    assert vectorizer("landscape", resolution=5, n_landscapes=1).fit_transform(
        [[[0, 2]]]
    ) == pytest.approx(np.array([[0.2, 0.6, 1, 0.6, 0.2]]))
    entropies = vectorizer("entropy").fit_transform([[[0, 0.5], [1, 1.5]], [[0, 0.2], [0, 0.3]]])
    assert_allclose(entropies[:, 0], [np.log(2), 0.673012], rtol=1e-6)


@pytest.mark.parametrize("features", RAW)
def test_an_immortal_bar_ends_at_a_learned_scale(features):
    finite = [[0, 1], [0.5, 4]]
    model = vectorizer(features)
    found = model.fit_transform([finite, [[0, 2], [1, np.inf]]])
    assert model.immortal_death_ == 5
    assert_array_equal(found, vectorizer(features).fit_transform([finite, [[0, 2], [1, 5]]]))
    assert found.any(axis=1).all()


def test_the_oldest_immortal_component_is_left_out_except_from_betti_curves():
    model = PersistenceFeatures(["betti", "statistics"], max_dim=0).set_output(transform="pandas")
    row = model.fit_transform([[np.array([[1, np.inf], [0, np.inf], [0, 4]])]]).iloc[0]
    assert (row.h0_betti_99, row.h0_count, row.h0_birth_max, row.h0_death_max) == (2, 2, 1, 5)


@pytest.mark.parametrize("features", RAW)
def test_diagrams_without_bars_are_zero_rows(features, diagrams):
    for empty in ([], np.empty((0, 2)), [[1.0, 1.0]]):
        assert not vectorizer(features).fit_transform([diagrams[3], empty])[1].any()
    model = vectorizer(features)
    assert not model.fit_transform([np.empty((0, 2))] * 3).any()
    assert np.isfinite(model.transform(diagrams)).all()


@pytest.mark.parametrize("bars", [[[0, 1], [0, 2]], [[3, 4]], [[0, np.inf]], [[1e9, 1e9 + 1]]])
def test_degenerate_diagrams_keep_the_width(bars, diagrams):
    model = vectorizer(["auto", *RAW])
    found = model.fit_transform([bars])
    assert found.shape[1] == model.fit_transform(diagrams).shape[1]
    assert len(set(model.get_feature_names_out())) == found.shape[1]
    assert np.isfinite(found).all()
    assert vectorizer("image").fit_transform([bars]).any()


@pytest.mark.parametrize("unit", [1e-170, 1e-20, 1e170])
def test_features_follow_the_unit(diagrams, unit):
    model = vectorizer(["auto", *RAW])
    expected = model.fit_transform(diagrams)
    names = model.get_feature_names_out()
    is_pure = [name.startswith(("log", "betti", "entropy", "count")) for name in names]
    found = model.fit_transform([unit * bars for bars in diagrams])
    assert_allclose(found / np.where(is_pure, 1, unit), expected, atol=1e-7)


def test_default_blocks_are_centred_and_balanced(diagrams):
    features = vectorizer("auto").fit_transform(diagrams)
    assert_allclose(features.mean(axis=0), 0, atol=1e-12)
    assert_allclose([features[:, :400].var(axis=0).sum(), features[:, 400:].var(axis=0).sum()], 1)


@pytest.mark.parametrize("bars", [[[0, np.nan]], [[2, 1]], [[-np.inf, 1]], [[0, 1, 2]]])
def test_a_bad_diagram_is_named(diagrams, bars):
    with pytest.raises(ValueError, match="sample 5"):
        vectorizer("betti").fit([*diagrams, bars])


def test_degrees_must_match(diagrams):
    with pytest.raises(ValueError, match="Lower max_dim"):
        PersistenceFeatures(max_dim=2).fit([diagrams[:2]])
    with pytest.raises(ValueError, match="as they were given in fit"):
        PersistenceFeatures().fit([diagrams[:2]]).transform(diagrams)
