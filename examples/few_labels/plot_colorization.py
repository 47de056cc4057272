"""
Compressing colour to a few pixels
==================================

Store a picture's brightness, and the colour of a few pixels only. The decoder restores the rest
with :class:`~skmanifoldtopo.LapRLSRegressor`, from position and brightness (He, Ji and Bao, 2009).
:class:`~skmanifoldtopo.OptimalDesign` chooses those pixels from the brightness alone, so the
decoder can repeat the choice and their positions need no storing. With time as one more
coordinate, a run of frames shares one set of pixels.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_sample_image

from skmanifoldtopo import LapRLSRegressor, OptimalDesign

TO_YCBCR = np.array([[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]])
MODEL = {"kernel": "rbf", "gamma": 12.5, "alpha": 0.01, "graph_weight": 0.01, "n_components": 400}


def shrink(picture, factor):
    height, width = (side // factor for side in picture.shape[:2])
    blocks = picture[: height * factor, : width * factor].reshape(height, factor, width, factor, 3)
    return blocks.mean(axis=(1, 3)) / 255


def compress(frames, n_pixels, axes):
    """Draw the frames, and their restorations from chosen and from random pixels."""
    pixels = frames.reshape(-1, 3) @ TO_YCBCR.T
    luma, chroma = pixels[:, :1], pixels[:, 1:]
    time, row, column = np.indices(frames.shape[:3]).reshape(3, -1)
    width = frames.shape[2]
    X = np.column_stack([time / width, row / width, column / width, luma])

    def restore(kept):
        stored = np.full(chroma.shape, np.nan)
        stored[kept] = chroma[kept]
        guess = LapRLSRegressor(**MODEL).fit(X, stored).predict(X)
        colors = np.hstack([luma, guess]) @ np.linalg.inv(TO_YCBCR).T
        return -10 * np.log10(np.mean((guess - chroma) ** 2)), colors.reshape(frames.shape), kept

    chosen = restore(OptimalDesign(n_pixels, criterion="V", **MODEL).fit(X).indices_)
    rng = np.random.default_rng(0)
    draws = [restore(rng.choice(len(X), n_pixels, replace=False)) for _ in range(3)]
    median = sorted(draws, key=lambda result: result[0])[1]
    axes[0].imshow(np.hstack(frames))
    axes[0].set_title(f"{len(X):,} pixels")
    names = ["chosen", "random (median of 3)"]
    for ax, name, (psnr, colors, kept) in zip(axes[1:], names, [chosen, median], strict=True):
        ax.imshow(np.hstack(colors).clip(0, 1))
        ax.scatter(column[kept] + width * time[kept], row[kept], s=3, color="white")
        ax.set_title(f"{n_pixels} {name}: {psnr:.1f} dB")
    for ax in axes:
        ax.set_axis_off()


# %%
# One picture. The titles give the peak signal-to-noise ratio of the colour.
temple = shrink(load_sample_image("china.jpg"), 8)
figure, axes = plt.subplots(1, 3, figsize=(11, 2.8), layout="constrained")
compress(temple[None], 100, axes)

# %%
# Four frames of a camera that pans across a flower.
flower = shrink(load_sample_image("flower.jpg"), 12)
frames = np.stack([flower[:, start : start + 40] for start in (2, 4, 6, 8)])
figure, axes = plt.subplots(3, 1, figsize=(8, 6.2), layout="constrained")
compress(frames, 100, axes)
plt.show()
