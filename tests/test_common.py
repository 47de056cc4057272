"""scikit-learn's own checks, on every estimator and each of its modes."""

import inspect

import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import estimator_checks, get_tags

import skmanifoldtopo
from skmanifoldtopo import DelayEmbedding, GeodesicMetric, GraphKernel, PersistenceDiagrams

# The checks feed noise, which has no loop.
pytestmark = pytest.mark.filterwarnings("ignore::skmanifoldtopo.NoLoopWarning")

MODES = {
    "GeodesicMetric": [
        *({"method": method} for method in ["radius", "density", "posterior", "ambient"]),
        {"output": "neighbors"},
        {"output": "radius"},
        {"n_landmarks": 5},
        {"local_scaling": True, "edge_power": 8},
        {"metric": "precomputed"},
    ],
    "DiagramDistance": [{"metric": "bottleneck", "degree": 1}],
    "DiagramKernel": [{"kernel": "scale_space"}],
    "DistanceKernel": [{"psd": False}],
    "GraphKernel": [{"ambient_weight": 0.5}, {"metric": "precomputed"}],
    "IntrinsicDimension": [
        {"method": method}
        for method in ["twonn", "packing", "growth", "quantization", "covariance"]
    ],
    "NeighborGraph": [{"metric": "precomputed"}],
    "NerveBetti": [{"radius": 0.5}, {"radius": [0.2, 0.5], "euler": True}],
    "PersistenceFeatures": [
        {"input_type": "series", "image_size": 4},
        {"features": ["betti", "landscape", "silhouette", "image", "entropy"], "resolution": 5},
        {"filtration": "cech"},
        {"metric": GeodesicMetric()},
    ],
    "ManifoldThenClassify": [
        {"manifold": "passthrough"},
        {"metric": "precomputed"},
        {"manifold": GeodesicMetric()},
        {"manifold": GraphKernel(), "classifier": KNeighborsClassifier(3)},
    ],
    "PluginClassifier": [
        {"regressor": "kernel"},
        {"regressor": Ridge()},
        {"metric": GeodesicMetric()},
    ],
    "LapRLSClassifier": [{"kernel": "linear"}, {"metric": GeodesicMetric()}],
    "LapRLSRegressor": [{"kernel": "linear"}, {"metric": "precomputed"}],
    "OptimalDesign": [{"criterion": criterion} for criterion in "ADEV"],
    "GeodesicIsomap": [{"n_landmarks": 5}, {"n_components": "auto"}, {"metric": "precomputed"}],
    "LaplacianEigenmaps": [{"metric": "precomputed"}, {"metric": GeodesicMetric()}],
    "NeighborMap": [{"metric": "precomputed"}],
    "LocallyLinearMap": [{"metric": GeodesicMetric()}],
    "TopologicalClustering": [{"metric": GeodesicMetric()}],
    "LocalityPreservingProjection": [{"class_aware": True}, {"metric": GeodesicMetric()}],
    "CircularCoordinates": [{"n_components": 2, "output": "cos_sin"}, {"distance": "geodesic"}],
    "RandomProjectionTree": [{"rule": rule} for rule in ["pca", "kd", "rp_single", "kd_random"]],
}
ESTIMATORS = [
    item(**mode)
    for name in skmanifoldtopo.__all__
    if inspect.isclass(item := getattr(skmanifoldtopo, name)) and issubclass(item, BaseEstimator)
    for mode in [{}, *MODES.get(name, [])]
]
# DelayEmbedding gives clouds, which have no columns to name.
TRANSFORMERS = [
    estimator
    for estimator in ESTIMATORS
    if hasattr(estimator, "transform") and not isinstance(estimator, DelayEmbedding)
]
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
    if get_tags(estimator).input_tags.pairwise:  # this check passes a kernel, never distances
        results = [one for one in results if one["check_name"] != "check_class_weight_classifiers"]
    failed = [(one["check_name"], one["exception"]) for one in results if one["status"] == "failed"]
    assert not failed, "\n".join(map(str, failed))
    assert sum(one["status"] == "passed" for one in results) > 35
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


# The checks fit on a frame and transform an array, and the reverse, on purpose.
@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=repr)
def test_output_checks(transformer):
    for check in OUTPUT_CHECKS:
        # These need two axes, or polars to compare objects; its own tests cover both.
        if isinstance(transformer, PersistenceDiagrams) and (
            "transformer_" in check or "polars" in check
        ):
            continue
        getattr(estimator_checks, check)(type(transformer).__name__, transformer)
