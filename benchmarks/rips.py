"""Rips persistence against RedZeD, gudhi, giotto-ph and ripser.

Sections: degree1, degree2, sparse, fields, memory, wasserstein. Each peer runs in a process of its
own, and is given up once it is plainly slower than both the fastest peer before it and six runs of
ours.
"""

import multiprocessing
import sys
from collections.abc import Callable, Iterator
from functools import partial
from statistics import geometric_mean

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_breast_cancer, load_digits

from skmanifoldtopo import bottleneck_distance, persistence, wasserstein_distance
from skmanifoldtopo.datasets import make_circle, make_sphere, make_torus

from .data import mnist, point_clouds
from .harness import best_time, in_fresh_process, print_table


def table(points: np.ndarray, metric: str = "euclidean") -> np.ndarray:
    return squareform(pdist(points, metric))


def hops(n_nodes: int) -> np.ndarray:
    """Return path lengths in a small-world network: a ring lattice with random shortcuts."""
    nodes, rng = np.arange(n_nodes), np.random.default_rng(0)
    rows = np.concatenate([nodes, nodes, rng.integers(n_nodes, size=n_nodes // 4)])
    columns = np.concatenate([nodes + 1, nodes + 2, rng.integers(n_nodes, size=n_nodes // 4)])
    graph = sparse.csr_array((np.ones(len(rows)), (rows, columns % n_nodes)), (n_nodes, n_nodes))
    return shortest_path(graph, directed=False, unweighted=True)


def inputs(max_dim: int) -> Iterator[tuple[str, np.ndarray]]:
    """Yield named tables of distances; the public clouds need POINT_CLOUDS."""
    rng, clouds = np.random.default_rng(0), point_clouds()
    if max_dim == 1:
        public, size = {"dragon_2000": 2000, "klein_900": 900, "o3_1024": 1024}, 1000
        yield "noisy circle, 1,000", table(make_circle(1000, noise=0.05)[0])
        yield "digits, 1,797", table(load_digits().data)
        yield "Gaussian in 4-D, 5,000", table(rng.normal(size=(5000, 4)))
    else:
        public, size = {"klein_400": 400, "dragon_1000": 1000, "random_8d_1000": 400}, 300
        yield "sphere, 300", table(make_sphere(300)[0])
        yield "torus, 500", table(make_torus(500)[0])
    if clouds:
        for name, n_rows in public.items():
            yield f"{name}, {n_rows:,}", table(clouds[name][:n_rows])
        yield (
            "celegans, 297",
            np.maximum(clouds["celegans_distances"], clouds["celegans_distances"].T),
        )
    yield f"MNIST, {size:,}", table(rng.permutation(mnist()[0])[:size])
    yield "breast cancer, 569", table(load_breast_cancer().data)
    yield f"small-world hops, {size:,}", hops(size)
    yield f"24 random bits, {size:,}", table(rng.integers(2, size=(size, 24)), "hamming")
    side = 12 if max_dim == 1 else 7
    yield f"cubic grid, {side**3:,}", table(np.indices((side,) * 3).reshape(3, -1).T)
    size = 200 if max_dim == 1 else 60
    yield f"random lengths, {size}", squareform(rng.random(size * (size - 1) // 2))
    for size in (50, 100, 200):
        yield f"square, {size}", table(rng.random((size, 2)))
        yield f"Gaussian in 10-D, {size}", table(rng.normal(size=(size, 10)))


def ours(distances: np.ndarray, max_dim: int, **options: int) -> list[np.ndarray]:
    return persistence(distances, metric="precomputed", max_dim=max_dim, n_jobs=-1, **options)


def peers(max_dim: int, is_sparse: bool) -> dict[str, Callable[[np.ndarray], list[np.ndarray]]]:
    import redzed_tda
    from gph import ripser_parallel
    from gudhi.sklearn.rips_persistence import RipsPersistence
    from ripser import ripser

    kind = "distance coo_matrix" if is_sparse else "full distance matrix"
    gudhi = RipsPersistence(range(max_dim + 1), input_type=kind)
    gudhi.set_params(homology_coeff_field=2)
    giotto = partial(ripser_parallel, maxdim=max_dim, metric="precomputed", n_threads=-1)
    return {
        **({} if is_sparse else {"RedZeD": partial(redzed_tda.rips, maxdim=max_dim)}),
        "gudhi": lambda distances: gudhi.fit_transform([distances])[0],
        "giotto-ph": lambda distances: giotto(distances)["dgms"],
        "giotto-ph with collapse": lambda distances: giotto(distances, collapse_edges=True)["dgms"],
        "ripser": lambda distances: ripser(distances, max_dim, distance_matrix=True)["dgms"],
    }


def time_within(call: Callable[[], list], seconds: float | None) -> tuple[float, list] | None:
    """Time a call in a child process, or give up after ``seconds``."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def report() -> None:
        sender.send(None)
        sender.send(best_time(call, budget=0.05))

    child = context.Process(target=report)
    child.start()
    receiver.recv()
    result = receiver.recv() if receiver.poll(seconds) else None
    child.kill()
    child.join()
    return result


def agree(first: list[np.ndarray], second: list[np.ndarray], tolerance: float) -> bool:
    """Compare the sorted births and deaths, and only if they differ the bottleneck distance."""
    return all(
        (a.shape == b.shape and np.allclose(np.sort(a, 0), np.sort(b, 0), rtol=0, atol=tolerance))
        or bottleneck_distance(a, b) <= tolerance
        for a, b in zip(first, second, strict=True)
    )


def race(name: str, distances: np.ndarray, max_dim: int, ratios: list[float]) -> list:
    seconds, diagrams = best_time(partial(ours, distances, max_dim), budget=0.3)
    rivals, fastest = peers(max_dim, sparse.issparse(distances)), None
    cells = dict.fromkeys(rivals)
    # The likely winner goes first, so that the others are given up soon.
    favorite = "gudhi" if max_dim == 2 and distances.shape[0] > 350 else "RedZeD"
    for peer_name in sorted(rivals, key=favorite.__ne__):
        limit = None if fastest is None else max(1.2 * fastest, 6 * seconds) + 0.1
        result = time_within(partial(rivals[peer_name], distances), limit)
        if result is None:
            cells[peer_name] = f"> {1000 * limit:,.0f}"
            continue
        # Some peers work in float32.
        assert agree(diagrams, result[1], 1e-6 * distances.max()), name
        cells[peer_name] = 1000 * result[0]
        fastest = min(result[0], fastest or np.inf)
    ratios.append(fastest / seconds)
    return [name, 1000 * seconds, *cells.values(), ratios[-1]]


def dense(max_dim: int) -> None:
    ratios: list[float] = []
    header = ["Input, points", "Ours (ms)", *peers(max_dim, False), "Speed-up"]
    print_table(header, (race(*case, max_dim, ratios) for case in inputs(max_dim)))
    print(f"\nGeometric mean {geometric_mean(ratios):.3g}, least {min(ratios):.3g}")


def torus_edges(n_points: int) -> tuple[np.ndarray, float]:
    """Return points of a torus, and a scale at which each has about 30 neighbours."""
    points = make_torus(n_points)[0]
    return points, float(np.median(KDTree(points).query(points[:500], 31)[0][:, -1]))


def listed_edges() -> None:
    points, scale = torus_edges(20_000)  # ripser's indices overflow on many more
    i, j = KDTree(points).query_pairs(scale, output_type="ndarray").T
    lengths = np.linalg.norm(points[i] - points[j], axis=1)
    edges = sparse.coo_matrix((lengths, (i, j)), (len(points),) * 2)
    rows = (race(f"torus, 20,000, degree {k}", edges, k, []) for k in (1, 2))
    print_table(["Sparse input", "Ours (ms)", *peers(1, True), "Speed-up"], rows)


def fields() -> None:
    cases = [
        ("digits, degree 1", load_digits().data, 1),
        ("sphere, degree 2", make_sphere(600)[0], 2),
    ]
    rows = (
        [name]
        + [1000 * best_time(partial(ours, table(X), k, field=p))[0] for p in (2, 3, 47, 46337)]
        for name, X, k in cases
    )
    print_table(["Input", "Z/2 (ms)", "Z/3", "Z/47", "Z/46337"], rows)


def count_bars(points: np.ndarray, max_dim: int, max_scale: float) -> int:
    return sum(map(len, persistence(points, max_dim=max_dim, max_scale=max_scale, n_jobs=-1)))


def memory() -> None:
    points, scale = torus_edges(200_000)
    cases = [
        ("noisy circle, 10,000", make_circle(10_000, noise=0.05)[0], 1, np.inf),
        ("torus, 200,000, 30 neighbours", points, 1, scale),
        ("torus, 200,000, 30 neighbours", points, 2, scale),
    ]
    if clouds := point_clouds():
        cases.append(("o3_1024", clouds["o3_1024"], 2, np.inf))
    rows = ([name, case[1], *in_fresh_process(count_bars, *case)] for name, *case in cases)
    print_table(["Points", "Degree", "Seconds", "Peak GB", "Bars"], rows)


def wasserstein() -> None:
    from gudhi import hera

    images = np.random.default_rng(0).permutation(mnist()[0])
    tori = [make_torus(5000, noise=0.05, random_state=seed)[0] for seed in (0, 1)]
    pairs = {"digits": np.array_split(load_digits().data, 2), "MNIST": np.split(images[:3000], 2)}
    wasserstein_distance(*np.sort(images[:2, 300:500].reshape(2, -1, 2)))  # compiles

    def rows() -> Iterator[list]:
        for name, clouds in (pairs | {"noisy tori": tori}).items():
            options = {"filtration": "cech" if clouds is tori else "rips"}
            diagrams = [persistence(cloud, **options) for cloud in clouds]
            for degree in (0, 1):
                bars = [side[degree][side[degree][:, 1] < np.inf] for side in diagrams]
                seconds, exact = best_time(partial(wasserstein_distance, *bars), budget=0.3)
                row = [name, degree, len(bars[0]), 1000 * seconds]
                for delta in (1e-6, 1e-2):
                    call = partial(hera.wasserstein_distance, *bars, delta=delta)
                    seconds, rough = best_time(call, budget=0.3)
                    assert exact * (1 - 1e-12) <= rough <= exact * (1 + delta), name
                    row.append(1000 * seconds)
                yield row

    print_table(["Diagrams", "Degree", "Bars", "Ours (ms)", "Hera to 1e-6", "Hera to 1%"], rows())


SECTIONS = {
    "degree1": partial(dense, 1),
    "degree2": partial(dense, 2),
    "sparse": listed_edges,
    "fields": fields,
    "memory": memory,
    "wasserstein": wasserstein,
}

if __name__ == "__main__":
    for warm_up in (
        table(make_sphere(50)[0]),
        table(make_sphere(400)[0]),
        sparse.eye_array(9, k=1),
    ):
        ours(warm_up, 1)
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
