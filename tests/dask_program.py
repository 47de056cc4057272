"""A user's program on two Dask worker processes; test_dask.py runs it."""

import os
import sys
from functools import partial
from itertools import chain
from pathlib import Path

import distributed
import numpy as np
import psutil
from dask.sizeof import sizeof
from joblib import parallel_config
from sklearn.datasets import make_moons
from sklearn.model_selection import GridSearchCV
from sklearn.utils import Bunch

from skmanifoldtopo import LabeledKFold, ManifoldThenClassify, PersistenceFeatures, PluginClassifier
from skmanifoldtopo.datasets import make_orbits

LOOPBACK = "127.0.0.1"


def refuse_other_hosts(event, arguments):
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        assert arguments[1][0] == LOOPBACK, arguments[1]


# Each spawned worker runs this too, as __mp_main__, before it starts.
if __name__ in ("__main__", "__mp_main__"):
    # Dask finds its own address by opening a socket towards a public one.
    distributed.utils._get_ip = lambda *args, **kwargs: LOOPBACK
    sys.addaudithook(refuse_other_hosts)


def crash_once(flag):
    """End the first worker process that gets here after ``flag`` is created."""
    try:
        flag.unlink()
    except FileNotFoundError:
        return
    os._exit(1)


def crashing_score(flag, model, X, y):
    crash_once(flag)
    return model.score(X, y)


def crashing_metric(flag, a, b):
    crash_once(flag)
    return np.abs(a - b).sum()


def search_grid(flag, backend):
    X, y = make_moons(400, noise=0.15, random_state=0)
    y[60:] = -1
    model = ManifoldThenClassify(
        classifier=PluginClassifier(), manifold="passthrough", unlabeled=-1
    )
    grid = [{"classifier__n_neighbors": [1, 5, 15]}, {"manifold": [None], "classifier": [None]}]
    scoring = partial(crashing_score, flag)
    splits = list(LabeledKFold(4, unlabeled=-1).split(X, y))
    search = GridSearchCV(model, grid, cv=splits, scoring=scoring, n_jobs=-1)
    # joblib leaves any other array on one worker, with which it would be lost.
    options = {"scatter": [X, y, *chain(*splits)]} if backend == "dask" else {}
    with parallel_config(backend, **options):
        return search.fit(X, y).cv_results_["mean_test_score"]


def describe_clouds(flag, backend):
    with parallel_config(backend):
        return PersistenceFeatures(n_jobs=-1).fit_transform(make_orbits(40, 60)[0])


def describe_clouds_by_metric(flag, backend):
    features = PersistenceFeatures(metric=partial(crashing_metric, flag), n_jobs=-1)
    with parallel_config(backend):
        return features.fit_transform(make_orbits(10, 12)[0])


def workers_that_agree(client, job, flag, serial):
    with distributed.get_task_stream(client) as stream:
        np.testing.assert_array_equal(job(flag, "dask"), serial)
    return {task["worker"] for task in stream.data if task.get("status") == "OK"}


def check(folder, job, job_that_can_crash):
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host=LOOPBACK,
        dashboard_address=f"{LOOPBACK}:0",
        worker_dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=folder,
    )
    flag = Path(folder) / "crash"
    with cluster, distributed.Client(cluster) as client:
        client.wait_for_workers(2, timeout=120)
        client.amm.stop()  # it would delete the spare copies that `scatter` makes
        processes = client.run(os.getpid)
        assert workers_that_agree(client, job, flag, job(flag, "sequential")) == set(processes)
        print(job.__name__, "agreed")

        serial = job_that_can_crash(flag, "sequential")
        flag.touch()
        assert workers_that_agree(client, job_that_can_crash, flag, serial)
        assert sum(map(psutil.pid_exists, processes.values())) == 1
        print(job.__name__, "survived")


if __name__ == "__main__":
    sizeof.register(Bunch, lambda settings: 0)  # so that they travel inside their task
    check(sys.argv[1], search_grid, search_grid)
    check(sys.argv[1], describe_clouds, describe_clouds_by_metric)
