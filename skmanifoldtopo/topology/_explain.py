"""From a model's decision back to the bars behind it, and to their points or pixels."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._utils import Array, MatrixLike, check_int, pickled_from, row_blocks
from ._diagrams._result import Diagrams
from ._features._base import DiagramTransformer, compute_diagrams
from ._features._inputs._clouds import rows_of_part
from ._features._persistence_features import PersistenceFeatures
from ._features._samples import Samples

_MOST_TRIED = 200  # of the longest bars in each view and degree


@pickled_from("skmanifoldtopo.topology")
class BarEffect(NamedTuple):
    """One bar of a sample, what it adds to a decision, and where it lies.

    Attributes
    ----------
    effect : float
        The score, less the score without this bar.
    view : str
        The view of the sample that has the bar; empty if there is only one.
    degree : int
        0 for a component, 1 for a loop and 2 for a void.
    birth, death : float
        As in the view's :class:`~skmanifoldtopo.Diagrams`.
    points : ndarray of int
        In a cloud, the rows on the loop, in order, or on the surface; in degree 0, the two across
        the gap. For the row of a table, such rows of the fitted table. In an image, the index of
        the birth pixel and then of any death pixel. In a series, those two steps, or the first
        step of each window on the loop. In a graph, the vertices with the bar's two values.
    """

    effect: float
    view: str
    degree: int
    birth: float
    death: float
    points: Array


@pickled_from("skmanifoldtopo.topology")
@dataclass(frozen=True, eq=False)
class Explanation:
    """The result of :func:`~skmanifoldtopo.explain_bars`.

    Attributes
    ----------
    bars : list of BarEffect
        The largest effects first, whatever their sign.
    target : object
        The class whose score is explained; None for a regressor.
    score : float
        That score, with all bars.
    input_type : str
        The kind of sample.
    sample : array-like
        What ``points`` refer to: the sample after any earlier steps, a series having a column for
        each channel. None for the row of a table.
    """

    bars: list[BarEffect]
    target: Any
    score: float
    input_type: str
    sample: MatrixLike = field(repr=False)

    def __repr__(self) -> str:
        subject = "Prediction" if self.target is None else f"Score of class {self.target!r}:"
        lines = [
            f"  {bar.effect:+.3g}  {bar.view} H{bar.degree} [{bar.birth:.3g}, {bar.death:.3g})"
            for bar in self.bars
        ]
        return "\n".join([f"{subject} {self.score:.3g}", *lines])


def explain_bars(
    model: Any, sample: MatrixLike, *, n_bars: int = 5, target: Any = None
) -> Explanation:
    """Find the bars of one sample that count most in a model's decision, and where they lie.

    Each bar in turn is taken out of the sample's diagrams, and the rest of the model is run again.

    Parameters
    ----------
    model : Pipeline, or a search over one
        Fitted, with a :class:`PersistenceFeatures` or :class:`PersistenceDiagrams` step. The score
        is its ``decision_function``, or else its ``predict_proba``, or else its ``predict``.
    sample : array-like
        One cloud, image, series, graph or row of a table.
    n_bars : int, default=5
        How many bars to return.
    target : class label, default=None
        The class whose score to explain. None takes the predicted one.

    Returns
    -------
    explanation : Explanation
        Draw it with :func:`~skmanifoldtopo.plotting.plot_explanation`.

    Notes
    -----
    The 200 longest bars of each view and degree are tried, but not the oldest component, which
    no sample lacks. Effects need not add up to the score, and a decision that rests on many short
    bars together gives each of them a small one.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.svm import SVC
    >>> from skmanifoldtopo import PersistenceFeatures, explain_bars
    >>> from skmanifoldtopo.datasets import make_circle
    >>> rings = [make_circle(60, noise=0.05, random_state=seed)[0] for seed in range(10)]
    >>> arcs = [abs(ring) for ring in rings]
    >>> model = make_pipeline(PersistenceFeatures(), SVC()).fit(rings + arcs, [1] * 10 + [0] * 10)
    >>> best = explain_bars(model, rings[0]).bars[0]
    >>> best.degree, best.effect > 0, len(best.points) > 10
    (1, True, True)
    """
    n_bars, steps = check_int(n_bars, "n_bars"), _steps_of(model)
    reads_samples = [
        isinstance(step, DiagramTransformer) and getattr(step, "input_type_", "") != "diagrams"
        for step in steps
    ]
    if not any(reads_samples) or not hasattr(steps[-1], "predict"):
        raise ValueError(
            "model must be a Pipeline that predicts from samples, with PersistenceFeatures or "
            f"PersistenceDiagrams as one of its own steps; got {model!r}."
        )
    position = reads_samples.index(True)
    source, later = steps[position], steps[position + 1 :]
    check_is_fitted(source, "filtration_")
    X = _as_batch(sample, is_row=hasattr(steps[0], "feature_names_in_"))
    for step in steps[:position]:
        X = step.transform(X)
    samples = source._samples(X, reset=False)
    diagrams = compute_diagrams(samples, source._options._replace(representatives=True))[0]
    if isinstance(source, PersistenceFeatures):
        later.insert(0, source._for_diagrams(diagrams))
    tail = Pipeline([(str(k), step) for k, step in enumerate(later)])
    target, score = _scores(tail, [diagrams], target)
    views = diagrams.views or {"": diagrams}
    tried = [
        (name, degree, int(row))
        for name, view in views.items()
        for degree, bars in enumerate(view)
        for row in range(len(bars))[::-1][degree == 0 : _MOST_TRIED]
    ]
    n_bytes = 512 * sum(len(bars) for view in views.values() for bars in view)  # of one variant
    effects = np.empty(0)
    for block in row_blocks(len(tried), n_bytes):
        variants = [_without(diagrams, *bar) for bar in tried[block]]
        effects = np.append(effects, score - _scores(tail, variants, target)[1])
    bars = []
    for chosen in np.argsort(-abs(effects), kind="stable")[:n_bars]:
        name, degree, row = tried[chosen]
        points = _locate(source, samples, name, views[name], degree, row)
        ends = views[name][degree][row].tolist()
        bars.append(BarEffect(float(effects[chosen]), name, degree, ends[0], ends[1], points))
    kind = source.input_type_
    shown = None if kind == "table" else X[0] if kind == "graphs" else samples.items[0]
    return Explanation(bars, target, float(score[0]), kind, shown)


def _steps_of(model: Any) -> list[Any]:
    model = getattr(model, "best_estimator_", model)
    if isinstance(model, Pipeline):
        return [step for _, part in model.steps for step in _steps_of(part)]
    return [] if model in (None, "passthrough") else [model]


def _as_batch(sample: MatrixLike, is_row: bool) -> MatrixLike:
    """Return a collection of one sample; the row of a frame keeps its column names."""
    if not is_row:
        return [sample]
    return sample.to_frame().T if hasattr(sample, "to_frame") else sample


def _scores(model: Pipeline, diagrams: list[Diagrams], target: Any) -> tuple[Any, Array]:
    """Return the target, by default the first sample's predicted class, and its scores."""
    methods = ("decision_function", "predict_proba", "predict")
    method = next(name for name in methods if hasattr(model, name))
    scores = np.asarray(getattr(model, method)(diagrams), dtype=float).reshape(len(diagrams), -1)
    classes = np.asarray(getattr(model, "classes_", [None])).tolist()
    if len(classes) == 2 and scores.shape[1] == 1:
        scores = np.hstack([-scores, scores])
    if scores.shape[1] != len(classes):
        raise ValueError(f"{method} must give one score for each class, or one value in all.")
    if target is None and len(classes) > 1:
        target = np.asarray(model.predict(diagrams)).tolist()[0]
    if target not in classes:
        raise ValueError(f"target must be one of {classes}; got {target!r}.")
    return target, scores[:, classes.index(target)]


def _without(diagrams: Diagrams, name: str, degree: int, row: int) -> Diagrams:
    if diagrams.views:
        view = _without(diagrams.views[name], "", degree, row)
        return diagrams._with(views=diagrams.views | {name: view})

    def drop(arrays: Any) -> list[Array]:
        return [np.delete(one, row, 0) if k == degree else one for k, one in enumerate(arrays)]

    return diagrams._with(_bars=drop(diagrams), kinds=diagrams.kinds and drop(diagrams.kinds))


def _locate(
    source: Any, samples: Samples, name: str, view: Diagrams, degree: int, row: int
) -> Array:
    """Return the points of a bar, as :class:`BarEffect` describes them."""
    item = samples.items[0]
    prepare: Any = (samples.views[name] if name else next(iter(samples.views.values()))).prepare
    if view.filtration == "lower_star":
        return np.flatnonzero(np.isin(prepare(item).values, view[degree][row]))
    if view.filtration == "cubical":
        pixels = view.pixels(degree)[row]
        pixels = pixels[pixels[:, 0] >= 0]
        return pixels[:, 0] if source.input_type_ == "series" else pixels
    if degree == 0:
        points = np.array(view.death_simplex(0, row) or view.birth_simplex(0, row))
    else:
        points = view.cycle(degree, row).vertices if degree <= 2 else np.empty(0, int)
    if source.input_type_ == "table":
        return source._neighborhoods.rows[item[points]]
    if source.input_type_ == "clouds" and prepare:  # which keeps some of the points
        return rows_of_part(item, **prepare.keywords)[points]
    return points
