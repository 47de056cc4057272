"""scikit-learn's own checks, on every estimator and each of its modes."""

import inspect

import pytest
from sklearn.base import BaseEstimator
from sklearn.utils import estimator_checks

import skmanifoldtopo

MODES = {
    "GeodesicMetric": [
        *({"method": method} for method in ["radius", "density", "posterior", "ambient"]),
        {"output": "neighbors"},
        {"output": "radius"},
        {"n_landmarks": 5},
        {"local_scaling": True, "edge_power": 8},
        {"metric": "precomputed"},
    ],
    "DistanceKernel": [{"psd": False}],
}
ESTIMATORS = [
    item(**mode)
    for name in skmanifoldtopo.__all__
    if inspect.isclass(item := getattr(skmanifoldtopo, name)) and issubclass(item, BaseEstimator)
    for mode in [{}, *MODES.get(name, [])]
]
TRANSFORMERS = [estimator for estimator in ESTIMATORS if hasattr(estimator, "transform")]
# check_estimator leaves these out.
OUTPUT_CHECKS = [
    "check_get_feature_names_out_error",
    "check_transformer_get_feature_names_out",
    "check_transformer_get_feature_names_out_pandas",
    "check_set_output_transform",
    "check_set_output_transform_pandas",
    "check_global_output_transform_pandas",
    "check_set_output_transform_polars",
    "check_global_set_output_transform_polars",
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_common_checks(estimator):
    results = estimator_checks.check_estimator(estimator, on_skip=None, on_fail=None)
    failed = {one["check_name"]: one["exception"] for one in results if one["status"] == "failed"}
    assert not failed
    assert sum(one["status"] == "passed" for one in results) > 35
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


# The checks fit on a frame and transform an array, and the reverse, on purpose.
@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=repr)
def test_output_checks(transformer):
    for check in OUTPUT_CHECKS:
        getattr(estimator_checks, check)(type(transformer).__name__, transformer)
