"""
Distances between diagrams
==========================

:class:`~skmanifoldtopo.DiagramDistance` says how far apart the diagrams of two samples are, and
:func:`~skmanifoldtopo.diagram_test` whether two groups of samples differ.
"""

# %%
# Ten noisy rings and ten figures of eight.
import matplotlib.pyplot as plt

from skmanifoldtopo import DiagramDistance, PersistenceDiagrams, diagram_test
from skmanifoldtopo.datasets import make_circle, make_figure_eight
from skmanifoldtopo.plotting import plot_diagram

makers = [make_circle] * 10 + [make_figure_eight] * 10
clouds = [make(100, noise=0.08, random_state=seed)[0] for seed, make in enumerate(makers)]
diagrams = PersistenceDiagrams().fit_transform(clouds)
print("Rings against eights:", diagram_test(diagrams[:10], diagrams[10:]))
print("Rings against rings: ", diagram_test(diagrams[:5], diagrams[5:10]))

# %%
# To turn one diagram into the other, the ring's loop must move and a second loop must appear. The
# length of those moves is the distance, which is short within each group and long between them.
_, axes = plt.subplots(1, 3, figsize=(11, 3.4), layout="constrained")
plot_diagram(diagrams[0], ax=axes[0]).set_title("A ring")
plot_diagram(diagrams[-1], ax=axes[1]).set_title("A figure of eight")
image = axes[2].imshow(DiagramDistance(degree=1).fit_transform(diagrams))
axes[2].set_title("Wasserstein distances of loops")
for axis in axes[2].xaxis, axes[2].yaxis:
    axis.set_ticks([4.5, 14.5], ["rings", "eights"])
plt.colorbar(image)
plt.show()
