"""The one table of filtrations, through which every diagram is computed.

A new filtration is a folder with two functions, an entry here, and a sample with a known answer in
``tests/topology/test_filtrations.py``. Nothing here assumes that a sample is a cloud of points.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._utils import check_field, check_int, check_option, check_real
from ..neighbors import EUCLIDEAN, check_metric
from ._cech._persistence import cech_diagrams, check_cech_input
from ._cubical._persistence import check_cubical_input, cubical_diagrams
from ._diagrams._result import Diagrams
from ._lower_star import check_lower_star_input, lower_star_diagrams
from ._options import Options
from ._rips._persistence import check_rips_input, rips_diagrams


class Filtration(NamedTuple):
    """One way to grow a complex on a sample."""

    check_input: Callable[[Any, Options], Any]  # from one sample as users hold it
    compute: Callable[[Iterable[Any], Options], list[Diagrams]]  # from checked samples
    works_on: str  # in words, for errors
    takes: tuple[str, ...]  # the options that it honours, of those that not all do
    scale: str  # what births and deaths measure
    stability: float  # the most that they move when each point or value moves by 1
    least_scale: float = 0.0  # before which nothing can be born


def _one_by_one(
    compute: Callable[[Any, Options], Diagrams], samples: Iterable[Any], options: Options
) -> list[Diagrams]:
    return [
        options.diagrams([np.empty((0, 2)) for _ in range(options.max_dim + 1)])
        if getattr(sample, "shape", (1,))[0] == 0
        else compute(sample, options)
        for sample in samples
    ]


FILTRATIONS = {
    "rips": Filtration(
        check_rips_input,
        partial(_one_by_one, rips_diagrams),
        works_on="points or distances",
        takes=("metric", "metric_params", "n_landmarks", "dtm_neighbors", "representatives"),
        scale="edge length",
        stability=2.0,
    ),
    "cech": Filtration(
        check_cech_input,
        partial(_one_by_one, cech_diagrams),
        works_on="Euclidean points",
        takes=("n_landmarks", "representatives"),
        scale="radius",
        stability=1.0,
    ),
    "cubical": Filtration(
        check_cubical_input,
        cubical_diagrams,
        works_on="a line, image or volume",
        takes=("superlevel", "representatives"),
        scale="value",
        stability=1.0,
        least_scale=-np.inf,
    ),
    "lower_star": Filtration(
        check_lower_star_input,
        partial(_one_by_one, lower_star_diagrams),
        works_on="values on vertices",
        takes=("values", "superlevel", "extended"),
        scale="vertex value",
        stability=1.0,
        least_scale=-np.inf,
    ),
}


def check_options(**given: Any) -> Options:
    """Check the parameters of :func:`persistence`, and refuse those that would be ignored."""
    options = Options(**given)
    check_option(options.filtration, "filtration", FILTRATIONS)
    metric, filtration = options.metric, FILTRATIONS[options.filtration]
    check_metric(metric, options.metric_params)
    for name in ("n_landmarks", "dtm_neighbors"):
        if given.get(name) is not None:
            check_int(given[name], name)
    for name in ("superlevel", "extended"):
        check_option(getattr(options, name), name, (False, True))
    options = options._replace(
        max_dim=check_int(options.max_dim, "max_dim", at_least=0),
        max_scale=check_real(
            options.max_scale, "max_scale", at_least=filtration.least_scale, allow_inf=True
        ),
        field=check_field(options.field),
        metric_params=options.metric_params or None,
    )
    settings = options._asdict() | {"metric": "euclidean" if metric in EUCLIDEAN else metric}
    settings["values"] = None if options.values is None else "..."
    for name, default in Options._field_defaults.items():
        able = " or ".join(f'"{key}"' for key, one in FILTRATIONS.items() if name in one.takes)
        if able and name not in filtration.takes and settings[name] != default:
            raise ValueError(
                f'filtration="{options.filtration}" works on {filtration.works_on} and cannot take '
                f"{name}={settings[name]!r}. Use filtration={able}."
            )
    return options


def diagrams_of(sample: Any, options: Options) -> Diagrams:
    """Return the diagrams of one checked sample, which may be empty."""
    return FILTRATIONS[options.filtration].compute([sample], options)[0]
