"""High-contrast 3 x 3 image patches, and the model that explains their shape."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import RandomState
from scipy.fft import dctn
from scipy.spatial import KDTree
from sklearn.utils import check_random_state

from .._utils import Array, MatrixLike, check_int, check_option, check_points, check_real
from ._sampling import Sample, draw_angles, sampler

# The cosine basis diagonalises the Laplacian of the pixel grid; these are its eigenvalues.
_EIGENVALUES = np.add.outer([0, 1, 3], [0, 1, 3]).ravel()


@sampler
def make_image_patches(
    rng: RandomState, n_samples: int = 2000, *, model: str = "klein_bottle"
) -> Sample:
    """Sample the model of natural image patches of Carlsson et al. (2008).

    A patch is ``z cos b + z**2 sin b`` with ``z = x cos a + y sin a`` on the pixels
    ``x, y in (-1, 0, 1)``: an edge or a ridge in the direction a. It is given in the coordinates
    of :func:`high_contrast_patches`.

    Parameters
    ----------
    model : {"klein_bottle", "three_circles"}, default="klein_bottle"
        All such patches form a Klein bottle. The commonest in photographs lie on the circles
        b = 0, a = 0 and a = pi / 2, which meet in four points and have Betti numbers (1, 5, 0).

    Returns
    -------
    X : ndarray of shape (n_samples, 8)
        Points of the unit sphere.
    angles : ndarray of shape (n_samples, 2)
        The angles a and b. (a + pi, pi - b) is the same patch as (a, b).

    Examples
    --------
    >>> from skmanifoldtopo.datasets import make_image_patches
    >>> make_image_patches(600, model="three_circles")[0].shape
    (600, 8)
    """
    check_option(model, "model", ("klein_bottle", "three_circles"))
    direction, profile = draw_angles(rng, n_samples), draw_angles(rng, n_samples)
    if model == "three_circles":
        profile[0::3], direction[1::3], direction[2::3] = 0, 0, np.pi / 2
    a, b = direction[:, None, None], profile[:, None, None]
    y, x = np.mgrid[-1:2, -1:2]
    z = x * np.cos(a) + y * np.sin(a)
    X = _contrast_coordinates(z * np.cos(b) + z**2 * np.sin(b))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    return X, np.column_stack([direction, profile])


def high_contrast_patches(
    images: MatrixLike,
    *,
    contrast_fraction: float = 0.2,
    max_patches: int = 50_000,
    n_neighbors: int = 15,
    dense_fraction: float = 0.3,
    random_state: Any = 0,
) -> Array:
    """Turn images into the cloud of their commonest high-contrast 3 x 3 patches.

    This is the preprocessing of Carlsson, Ishkhanov, de Silva and Zomorodian (2008). Take the
    logarithm of the intensities. A patch's contrast is the root of the summed squared differences
    between adjacent pixels. Keep the patches of highest contrast, remove their mean, scale them to
    contrast 1, and keep those where such patches are densest.

    Parameters
    ----------
    images : array-like of shape (height, width), or a sequence of them
        Grey images with positive intensities. Their sizes may differ.
    contrast_fraction : float, default=0.2
        The share of each image's patches that is kept for its contrast. Flat patches never are.
    max_patches : int, default=50000
        At most this many of those are drawn at random.
    n_neighbors : int, default=15
        Density is judged by the distance to this neighbour. Larger values smooth it more.
    dense_fraction : float, default=0.3
        The share of the drawn patches that is kept for its density.
    random_state : int, RandomState or None, default=0
        Seeds the draw.

    Returns
    -------
    X : ndarray of shape (n_patches, 8)
        Points of the unit sphere, densest first. The columns are the two-dimensional cosine basis
        without its constant, scaled so that length is contrast.

    Examples
    --------
    >>> import numpy as np
    >>> from skmanifoldtopo.datasets import high_contrast_patches
    >>> image = np.random.default_rng(0).uniform(1, 256, size=(52, 52))
    >>> high_contrast_patches(image).shape
    (150, 8)
    """
    check_real(contrast_fraction, "contrast_fraction", above=0, at_most=1)
    check_real(dense_fraction, "dense_fraction", above=0, at_most=1)
    check_int(max_patches, "max_patches")
    check_int(n_neighbors, "n_neighbors")
    is_one_image = getattr(images, "ndim", None) == 2 or not len(images) or np.ndim(images[0]) < 2
    images = [images] if is_one_image else images
    X = np.concatenate([_patches_of(image, contrast_fraction) for image in images])
    X = X[check_random_state(random_state).permutation(len(X))[:max_patches]]
    if len(X) <= n_neighbors:
        raise ValueError(
            f"Only {len(X)} patches have contrast, too few for n_neighbors={n_neighbors}. "
            "Pass larger or more images, or lower n_neighbors."
        )
    sparseness = KDTree(X).query(X, [n_neighbors + 1])[0][:, 0]
    return X[np.argsort(sparseness, kind="stable")[: max(1, round(dense_fraction * len(X)))]]


def _patches_of(image: MatrixLike, contrast_fraction: float) -> Array:
    shape = np.shape(image)
    if len(shape) != 2 or shape[0] < 3 or shape[1] <= 4:
        raise ValueError(
            f"Each image must be a grey array of at least 3 x 5 pixels; got shape {shape}. "
            "Average a colour image over its channels first."
        )
    intensities = check_points(image, input_name="images")
    if intensities.min() <= 0:
        raise ValueError(
            f"Intensities must be positive, as their logarithm is taken; got {intensities.min():g}."
            " Add 1 to an 8-bit image, after converting it to floats."
        )
    X = _contrast_coordinates(sliding_window_view(np.log(intensities), (3, 3)).reshape(-1, 3, 3))
    contrast = np.linalg.norm(X, axis=1)
    kept = np.argsort(-contrast, kind="stable")[: round(contrast_fraction * len(X))]
    kept = kept[contrast[kept] > 0]
    return X[kept] / contrast[kept, None]


def _contrast_coordinates(patches: Array) -> Array:
    # Subtracting a pixel makes a flat patch exactly zero.
    coefficients = dctn(patches - patches[:, :1, :1], axes=(1, 2), norm="ortho").reshape(-1, 9)
    return (coefficients * np.sqrt(_EIGENVALUES))[:, 1:]
