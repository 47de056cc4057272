"""Every public estimator and function, through each interface, at three sizes, beside a peer.

Name parts of case names to run only those, and add ``--held-out`` for other shapes and sizes. Both
sides keep their default ``n_jobs``.
"""

import multiprocessing
import sys
import warnings
from statistics import geometric_mean

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from .harness import best_time, in_fresh_process, print_table
from .wide_cases import CASES
from .wide_inputs import HELD_OUT, PROFILED

INTERFACES = ["fit", "new rows", "one row", "Pipeline", "grid search"]


def fit(model, X, y):
    """Fit, and return the answer on the fitted rows where that comes with it."""
    if not hasattr(model, "fit"):
        return model(X, y)
    if hasattr(model, "fit_transform"):
        return model.fit_transform(X, y)
    model.fit(X, y)
    return None


def calls(model, X, y, is_pairwise):
    """Return a call for each interface that the model has; "fit" must run first."""
    found = {"fit": lambda: fit(model, X, y)}
    predicts = hasattr(model, "fit") and (is_classifier(model) or is_regressor(model))
    method = "predict" if predicts else "transform"
    if not hasattr(model, method):
        return found
    new = X[::5] * 1.001
    found["new rows"] = lambda: getattr(model, method)(new)
    found["one row"] = lambda: getattr(model, method)(new[:1])
    steps = [("model", clone(model)), ("ridge", FirstColumnsRidge())]
    pipeline = Pipeline([("copy", FunctionTransformer(np.copy)), steps[0]] if predicts else steps)
    found["Pipeline"] = lambda: pipeline.fit(X, y).predict(new)
    if not is_pairwise:
        half = np.arange(len(X)) < len(X) // 2
        split = [(np.flatnonzero(half), np.flatnonzero(~half))]
        search = GridSearchCV(pipeline, {"verbose": [False] * 2}, scoring=mean_prediction, cv=split)
        found["grid search"] = lambda: search.set_params(refit=False, error_score="raise").fit(X, y)
    return found


class FirstColumnsRidge(Ridge):
    """A light last step, so that the time is the transformer's however wide its output is."""

    def fit(self, X, y):
        return super().fit(X[:, :20], y)

    def predict(self, X):
        return super().predict(X[:, :20])


def mean_prediction(model, X, y):
    return model.predict(X).mean()


def speed_ups(case, inputs, size):
    """Return our seconds to fit, and the peer's time over ours for each interface they share."""
    X, y = getattr(inputs, case.data)(size)
    is_pairwise = hasattr(case.ours, "fit") and get_tags(case.ours).input_tags.pairwise
    ours, theirs = (calls(model, X, y, is_pairwise) for model in (case.ours, case.peer))
    ratios, seconds = {}, {}
    budget = 1.0 if size > case.usual_size else 0.3  # one call alone often meets cold memory
    for interface in (name for name in ours if name in theirs):
        if size <= case.usual_size:  # compiles, or loads the kernels
            ours[interface](), theirs[interface]()
        seconds[interface], mine = best_time(ours[interface], budget=budget)
        other_seconds, other = best_time(theirs[interface], budget=budget)
        ratios[interface] = other_seconds / seconds[interface]
        if interface == "fit" and case.agree:
            if mine is None:
                mine, other = case.ours.predict(X), case.peer.predict(X)
            assert case.agree(mine, other, y), f"{case.peer_name} disagrees on {size} rows"
    return seconds["fit"], ratios


def peak_megabytes(name, side, inputs, size):
    return 1000 * in_fresh_process(fit_once, name, side, inputs, size)[1]


def fit_once(name, side, inputs, size):
    warnings.simplefilter("ignore")
    case = CASES[name]
    fit(getattr(case, side), *getattr(inputs, case.data)(size))


def format_ratio(ratio):
    return f"{ratio:.{(ratio < 10) + (ratio < 1.1)}f}"


def row(name, inputs, all_ratios):
    case = CASES[name]
    usual = round(inputs.size_factor * case.usual_size)
    sizes = 100, usual, 10 * usual
    seconds, by_size = zip(*(speed_ups(case, inputs, size) for size in sizes), strict=True)
    all_ratios += [ratio for ratios in by_size for ratio in ratios.values()]
    cells = [" / ".join(format_ratio(r[i]) for r in by_size if i in r) for i in INTERFACES]
    peaks = [f"{peak_megabytes(name, side, inputs, 10 * usual):.0f}" for side in ("ours", "peer")]
    times = " / ".join(f"{float(f'{1000 * one:.2g}'):g}" for one in seconds)
    return name, case.peer_name, usual, times, *cells, " / ".join(peaks)


def main(arguments):
    inputs = HELD_OUT if "--held-out" in arguments else PROFILED
    wanted = [part for part in arguments if part != "--held-out"]
    warnings.simplefilter("ignore")  # the peers'
    multiprocessing.set_forkserver_preload(["benchmarks.wide_cases"])
    names = [name for name in CASES if not wanted or any(part in name for part in wanted)]
    ratios = []
    header = ["Ours", "Peer", "Usual rows", "Our fit (ms)", *INTERFACES, "Peak MB, ours / peer"]
    print_table(header, (row(name, inputs, ratios) for name in names))
    print(
        f"\n{len(ratios)} ratios: geometric mean {geometric_mean(ratios):.2f}, "
        f"{sum(ratio < 1 for ratio in ratios)} under 1, least {min(ratios):.2f}"
    )


if __name__ == "__main__":
    main(sys.argv[1:])
