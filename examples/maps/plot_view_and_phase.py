"""
Read view and phase off an image
================================

A stick figure walks on the spot while a camera circles it. Both the viewpoint and the phase of
the stride are angles, so the images lie on a torus. :class:`~skmanifoldtopo.TorusMap` learns from
a grid of known angles, reads them off new noisy images, and renders angles that it never saw.
"""

import matplotlib.pyplot as plt
import numpy as np

from skmanifoldtopo import TorusMap

SIZE = 32


def photograph(view, phase):
    """Render the figure, whose right limbs are the brighter, as a flat image."""
    swing, lift = 0.55 * np.sin(phase), 0.3 * np.cos(phase)
    limbs = [  # from, to (forward, sideways, up), brightness
        ((0, 0, -0.1), (0.15, 0, 0.8), 0.8),
        ((0, 0.1, -0.1), (swing, 0.25, -0.8 + 0.5 * lift), 1.0),
        ((0, -0.1, -0.1), (-swing, -0.25, -0.8 - 0.5 * lift), 0.45),
        ((0.1, 0.2, 0.5), (-swing, 0.65, 0.25 - lift), 1.0),
        ((0.1, -0.2, 0.5), (swing, -0.65, 0.25 + lift), 0.45),
    ]
    pixels, image = np.linspace(-1.1, 1.1, SIZE), np.zeros((SIZE, SIZE))
    for start, end, brightness in limbs:
        forward, sideways, up = np.linspace(start, end, 12).T
        across = forward * np.cos(view) + sideways * np.sin(view)
        depth = sideways * np.cos(view) - forward * np.sin(view)
        rows = np.exp(-(((pixels[:, None] + up - 0.2 * depth) / 0.12) ** 2))
        columns = np.exp(-(((pixels[:, None] - across) / 0.12) ** 2))
        image += brightness * (rows * (1 + 0.5 * depth)) @ columns.T / 2.5
    return image.ravel()


rng = np.random.default_rng(0)
known = np.indices((20, 20)).reshape(2, -1).T * (2 * np.pi / 20)
hidden = rng.uniform(0, 2 * np.pi, (200, 2))
images, new_images = (
    np.array([photograph(*pair) for pair in angles])
    + 0.05 * rng.normal(size=(len(angles), SIZE**2))
    for angles in (known, hidden)
)

model = TorusMap().fit(images, known)
found = model.transform(new_images)
errors = np.degrees(np.abs(np.angle(np.exp(1j * (found - hidden))))).mean(axis=0)
print(f"Mean error on new images: view {errors[0]:.1f} degrees, phase {errors[1]:.1f} degrees")

# %%
# The new images, what the map renders at the angles that it read, and all 200 readings.

figure = plt.figure(figsize=(9, 6), layout="constrained")
top, bottom = figure.subfigures(2, 1)
rows = {"new image": new_images[:7], "rendered": model.inverse_transform(found[:7])}
for axes, (name, pictures) in zip(top.subplots(2, 7), rows.items(), strict=True):
    axes[0].set_ylabel(name)
    for ax, picture in zip(axes, pictures, strict=True):
        ax.imshow(picture.reshape(SIZE, SIZE), cmap="gray_r", vmin=0, vmax=1.2)
        ax.set(xticks=[], yticks=[])
for column, ax in enumerate(bottom.subplots(1, 2)):
    name = ["view", "phase"][column]
    ax.scatter(*np.degrees([hidden[:, column], found[:, column]]), s=8)
    ax.set(xlabel=f"true {name} (degrees)", ylabel=f"{name} read")
plt.show()
