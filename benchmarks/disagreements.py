"""How often a few new labels settle a real gap between the default classifier and its twin.

Each pair of models is fitted once. The labels of all rows are known, so the true gap is too.
"""

import argparse
import warnings
from dataclasses import replace

import joblib
import numpy as np

from skmanifoldtopo import ManifoldThenClassify, compare_on_disagreements

from .few_labels_data import digits, draws
from .harness import print_table

_LARGE_GAP = 0.03
_N_DRAWS_OF_QUERIES = 40


def fits(tasks, n_draws):
    """Yield all the disagreements of each pair of fits, and the true classes."""
    for X, y in tasks:
        for per_class in (1, 3, 10):
            for few in draws(y, per_class, n_draws):
                with warnings.catch_warnings(action="ignore"):
                    model = ManifoldThenClassify(unlabeled=-1)
                    yield compare_on_disagreements(model, X, few, n_queries=len(y)), y


def judge_some(queries, y, n_queries, rng):
    some = rng.permutation(len(queries.indices))[:n_queries]
    drawn = replace(
        queries,
        indices=queries.indices[some],
        predictions=queries.predictions[some],
        baseline_predictions={
            name: one[some] for name, one in queries.baseline_predictions.items()
        },
    )
    return drawn.judge(y[drawn.indices])


def rates(pairs):
    rng = np.random.default_rng(0)
    gaps = np.array([queries.judge(y[queries.indices]).difference for queries, y in pairs])
    is_large = np.abs(gaps) >= _LARGE_GAP
    for n_queries in (25, 50, 100):
        results = [
            [judge_some(*pair, n_queries, rng).interval for _ in range(_N_DRAWS_OF_QUERIES)]
            for pair in pairs
        ]
        low, high = np.transpose(results)
        signs = (low > 0) * 1 - (high < 0)
        shares = (
            (signs == np.sign(gaps))[:, is_large].mean(),
            ((signs != 0) & (signs != np.sign(gaps))).mean(),
            ((low <= gaps) & (gaps <= high)).mean(),
        )
        yield n_queries, len(gaps), int(is_large.sum()), *(f"{share:.1%}" for share in shares)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", help="a joblib file with a list of (X, y); by default digits")
    parser.add_argument("--draws", type=int, default=2)
    arguments = parser.parse_args()
    tasks = joblib.load(arguments.tasks) if arguments.tasks else [digits()]
    header = ["New labels", "Pairs of fits", "Gaps of 3 points or more", "Of those, settled"]
    print_table([*header, "Wrong verdicts", "Coverage"], rates(list(fits(tasks, arguments.draws))))
