"""The public calls, through each interface, on small and large input, beside their peers.

    python -m benchmarks.wide RESULTS [part of a name ...] [--scale FACTOR] [--report]

Each result is appended to the file RESULTS, in which the last for a case counts. ``--report`` only
prints its tables. Peak memory needs Linux.
"""

import argparse
import ctypes
import json
import time
import traceback
import warnings
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from numba.core.event import install_timer
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from .harness import print_table
from .wide_cases import CASES

INTERFACES = ["call or fit", "new rows", "Pipeline", "grid search"]
SMALL = 200


def megabytes(field):
    return int(Path("/proc/self/status").read_text().split(field)[1].split()[0]) / 1000


def once(call):
    """Return the seconds apart from numba's compiling and loading, those, and the result."""
    compiling, start = [], time.perf_counter()
    with install_timer("numba:compiler_lock", compiling.append):
        result = call()
    return time.perf_counter() - start - sum(compiling), sum(compiling), result


def measure(call):
    """Return the least seconds, the megabytes that the process grew by, and the result."""
    for _ in range(2):  # compiling takes memory too, so a call that did is made again
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = megabytes("VmRSS:")
        seconds, compiling, result = once(call)
        if compiling < 0.05:
            break
    peak, times = megabytes("VmHWM:") - before, [seconds]
    while len(times) < 5 and sum(times) + compiling < 0.1:
        times.append(once(call)[0])
    return min(times), peak, result


def calls(model, X, y, n_rows):
    """Return a call for each interface, to be run in order. Rows after ``n_rows`` are new."""
    rows, targets = X[:n_rows], y[:n_rows]
    if not hasattr(model, "fit"):
        return [lambda: model(rows, targets)]
    is_pairwise = get_tags(model).input_tags.pairwise
    rows, new = (rows[:, :n_rows], X[n_rows:, :n_rows]) if is_pairwise else (rows, X[n_rows:])
    if is_classifier(model) or is_regressor(model):
        fit, apply = model.fit, model.predict
        pipeline = make_pipeline(FunctionTransformer(), clone(model))
    elif hasattr(model, "transform"):
        fit, apply = model.fit_transform, model.transform
        pipeline = make_pipeline(clone(model), DummyRegressor())
    else:
        return [lambda: model.fit_transform(rows, targets)]
    search = GridSearchCV(
        pipeline,
        {"verbose": [False, False]},
        scoring=lambda fitted, X, y: fitted.predict(X).mean(),
        cv=[(np.arange(n_rows // 2), np.arange(n_rows - n_rows // 10, n_rows))],
        refit=False,
        error_score="raise",
    )
    return [
        lambda: fit(rows, targets),
        lambda: apply(new),
        lambda: pipeline.fit(rows, targets).predict(new),
        lambda: search.fit(rows, targets),
    ]


def run(case, data, n_rows):
    """Return each side's seconds by interface, its peak memory and the check of the outputs."""
    X, y = data(n_rows + n_rows // 5)
    sides = [calls(model, X, case.hide(y), n_rows) for model in (case.ours, case.peer) if model]
    results = [[measure(call) for call in side] for side in sides]
    check = None
    if case.peer:
        outputs = [side[case.judged_on_new_rows][2] for side in results]
        check = case.check(*outputs, y[n_rows:] if case.judged_on_new_rows else y[:n_rows])
    return {
        "rows": n_rows,
        "seconds": [[seconds for seconds, _, _ in side] for side in results],
        "peaks": [max(peak for _, peak, _ in side[:2]) for side in results],
        "check": np.array(check).tolist(),
    }


def run_all(path, wanted, scale):
    for case in CASES:
        for data, n_rows in case.sizes.items():
            name = f"{case.name}, {data.__name__.replace('_', ' ')}"
            if wanted and not any(part in name for part in wanted):
                continue
            record, start = {"name": name, "peer": case.peer_name}, time.perf_counter()
            small = min(SMALL, n_rows // 4)
            try:
                record["small"] = run(case, data, small)
                record["large"] = run(case, data, max(small, round(scale * n_rows)))
            except Exception as error:
                traceback.print_exc()
                record["error"] = repr(error)
            with path.open("a") as file:
                print(json.dumps(record), file=file)
            print(f"{name}: {time.perf_counter() - start:.1f} s", flush=True)


def ratios(result):
    ours, *peer = result["seconds"]
    return [theirs / mine for side in peer for mine, theirs in zip(ours, side, strict=False)]


def rounded(values):
    return " / ".join(f"{float(f'{value:.2g}'):,g}" for value in values)


def row(record):
    small, large = record["small"], record["large"]
    cells = [rounded(pair) for pair in zip(ratios(small), ratios(large), strict=True)]
    check = large["check"]
    if isinstance(check, list):
        check = " / ".join(f"{score:.3f}" for score in check)
    return (
        record["name"],
        record["peer"],
        large["rows"],
        rounded(side[0] for side in large["seconds"]),
        *cells + [""] * (len(INTERFACES) - len(cells)),
        rounded(map(round, large["peaks"])),
        {True: "agree", False: "DIFFER", None: ""}.get(check, check),
    )


def report(path):
    latest = {one["name"]: one for one in map(json.loads, path.read_text().splitlines())}
    records = [one for one in latest.values() if "error" not in one]
    header = ["Call, data", "Peer", "Rows", "Seconds", *INTERFACES, "Peak MB", "Outputs"]
    print_table(header, map(row, records))
    summary, losses = [], []
    for size in ("small", "large"):
        found = np.concatenate([ratios(one[size]) for one in records])
        mean = geometric_mean(found) if len(found) else ""
        summary.append((size, len(found), mean, *(int(sum(found < bar)) for bar in (2, 1))))
        for one in records:
            for interface, ratio, seconds in zip(
                INTERFACES, ratios(one[size]), one[size]["seconds"][0], strict=False
            ):
                if ratio < 1:
                    losses.append((seconds * (1 - ratio), one["name"], size, interface, ratio))
    print_table(["Input", "Timings", "Geometric mean", "Under 2x", "Slower"], summary)
    print_table(["Seconds lost", "Call, data", "Input", "Interface", "Ratio"], sorted(losses)[::-1])
    for name, one in latest.items():
        if "error" in one or one["small"]["check"] is False:
            print(f"\n{name}: {one.get('error', 'the outputs differ on small input')}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the large sizes")
    parser.add_argument("--report", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # the peers'
    if not options.report:
        run_all(options.results, options.names, options.scale)
    report(options.results)
