import numpy as np
import pytest
from numpy.testing import assert_allclose
from ripser import ripser
from scipy.spatial.distance import cdist, pdist

from skmanifoldtopo.datasets import high_contrast_patches, make_image_patches


def contrast(patch):
    return np.sqrt((np.diff(patch, axis=0) ** 2).sum() + (np.diff(patch, axis=1) ** 2).sum())


def test_distances_are_contrasts_of_differences(rng):
    image = rng.uniform(1, 256, (3, 12))
    patches = [np.log(image[:, left : left + 3]) for left in range(10)]
    patches = [patch / contrast(patch) for patch in patches]
    expected = [contrast(p - q) for i, p in enumerate(patches) for q in patches[:i]]
    X = high_contrast_patches(image, contrast_fraction=1, dense_fraction=1, n_neighbors=1)
    assert_allclose(np.sort(pdist(X)), np.sort(expected))


def test_patches_of_smooth_stripes_lie_on_the_model():
    y, x = np.mgrid[:30, :30]
    images = [np.exp(np.sin(0.1 * (x * np.cos(a) + y * np.sin(a)))) for a in range(6)]
    assert cdist(high_contrast_patches(images), make_image_patches(5000)[0]).min(axis=1).max() < 0.1


def test_three_circles_have_five_loops():
    loops = ripser(make_image_patches(900, model="three_circles")[0], n_perm=150)["dgms"][1]
    assert_allclose(loops[np.diff(loops)[:, 0] > 0.5, 1], [np.sqrt(2)] * 5, atol=0.08)


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (np.zeros((9, 9)), "positive"),
        (np.ones((9, 9)), "Only 0 patches"),
        (np.ones((9, 9, 3)), "colour"),
        ([np.ones((9, 9, 3))], "colour"),
        ([], "grey array"),
        (np.full((9, 9), np.nan), "NaN"),
    ],
)
def test_bad_images_are_refused(images, message):
    with pytest.raises(ValueError, match=message):
        high_contrast_patches(images)
