"""Lists of the nearest rows so far, improved by measuring all pairs within small groups.

Rows are float32, or int16 in pairs viewed as int32, and fill whole vectors of ``LANES``. A list
holds sorted keys: the bits of a squared distance above an *entry*, which is twice a row's number,
plus one while that row is new to the list. A pair always gets the same distance, and a list keeps
the least keys that it was offered, so the order of the offers changes nothing, and neither does
the number of threads.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._utils import (
    Array,
    add_squared_gaps,
    exchange,
    fill_lanes,
    fold_lanes,
    inline_kernel,
    inner_kernel,
    lane_bits,
    load_lanes,
    plain_kernel,
    prefetch,
    shift_lanes,
    store_lanes,
    thread_map,
    trailing_zeros,
)

LANES = 8
EMPTY = 2**31 - 1  # in place of a squared distance
_STRIDE = 4  # keys taken at once, so a list's width is a multiple of it
_AHEAD = 12  # rows that are on their way from memory
_TASK = 2**27  # multiply-adds, which take about a hundredth of a second


class Groups(NamedTuple):
    """Group g holds ``entries[starts[g] : stops[g]]``."""

    starts: Array
    stops: Array
    entries: Array


class Lists:
    """For each of ``points`` at least ``width`` near rows of ``others``, or else of ``points``."""

    def __init__(
        self, points: Array, width: int, n_jobs: int | None, others: Array | None = None
    ) -> None:
        self.points, self.others = points, points if others is None else others
        self.keys, self.n_jobs, self.n_pairs = np.empty((len(points), 0), np.int64), n_jobs, 0
        self.widen(width)

    def widen(self, width: int) -> None:
        """Add empty places, which name row 0, and mark every entry as old."""
        held = self.keys
        self.keys = np.full((len(held), -(-width // _STRIDE) * _STRIDE), EMPTY << 32)
        np.bitwise_and(held, ~1, out=self.keys[:, : held.shape[1]])

    def rows(self, owners: Any = slice(None)) -> Array:
        """Return the rows on some lists, nearest first."""
        return (self.keys[owners] & 0xFFFFFFFF) >> 1

    def squares(self, owners: Any) -> Array:
        """Return the bits of the squared distances on some lists."""
        return (self.keys[owners] >> 32).astype(np.int32)

    def listers(self, first: int, last: int, limits: Array | None = None) -> Groups:
        """Group by row j those that list it in a place ``first:last``, from ``limits[j]`` away."""
        limits = np.zeros(len(self.others), np.int32) if limits is None else limits
        bounds, entries = np.zeros(len(limits) + 2, np.int64), np.empty(0, np.int32)
        _transpose(self.keys, first, last, limits, bounds[2:], entries)
        entries = np.empty(np.cumsum(bounds, out=bounds)[-1], np.int32)
        _transpose(self.keys, first, last, limits, bounds[1:], entries)
        return Groups(bounds[:-2], bounds[1:-1], entries)

    def join(self, order: Array, hosts: Groups, guests: Groups, description: str | None) -> None:
        """Offer each group's hosts to its guests and, among one set of rows, all to the hosts.

        Two entries that are both old have met before, and are passed over.
        """
        mutual = self.others is self.points
        n_hosts, n_guests = ((side.stops - side.starts)[order] for side in (hosts, guests))
        costs = np.cumsum(
            n_hosts * (n_guests + mutual * n_hosts // 2) * (self.points.shape[1] + 50)
        )
        tasks = np.split(order, np.flatnonzero(np.diff(costs // _TASK)) + 1)
        room = (n_hosts + n_guests).max(initial=0) + LANES
        worst, locks = self.squares(np.s_[:, -1]), np.zeros(len(self.keys), np.int32)
        state = self.points, self.others, self.keys, worst, locks

        def run(groups: Array) -> int:
            scratch = np.empty(room, np.int64), np.empty(room, np.int32), np.empty(LANES, np.int32)
            return _join(*state, groups, *hosts, *guests, mutual, *scratch)

        self.n_pairs += sum(thread_map(run, tasks, n_jobs=self.n_jobs, description=description))

    def join_all(self, description: str | None = None) -> "Lists":
        """Offer all the others to every point, in groups of the more numerous."""
        sizes = len(self.others), len(self.points)
        firsts = np.arange(0, max(sizes), 128)
        sides = []
        for side, size in enumerate(sizes):
            is_cut = side == np.argmax(sizes)
            stops = np.minimum(firsts + (128 if is_cut else size), size)
            sides.append(Groups(firsts * is_cut, stops, 2 * np.arange(size, dtype=np.int32) + 1))
        self.join(np.arange(len(firsts)), sides[0], sides[1], description)
        return self


@plain_kernel
def _transpose(keys: Array, first: int, last: int, limits: Array, ends: Array, out: Array) -> None:
    """Move each group's end past its entries, and write them unless ``out`` is empty."""
    for row in range(len(keys)):
        for place in range(first, last):
            key = keys[row, place]
            other = np.uint64((key & 0xFFFFFFFF) >> 1)
            if limits[other] <= key >> 32 < EMPTY:
                if len(out):
                    out[ends[other]] = 2 * row + (key & 1)
                ends[other] += 1


@inline_kernel
def _is_listed(keys: Array, row: int, key: int) -> bool:
    length, found = keys.shape[1] // _STRIDE, np.uint64(0)
    for step in range(row * length, (row + 1) * length):
        held = load_lanes(keys, step, _STRIDE)
        found |= (held < key - 1) ^ (held < key + 1)
    return found != 0


@inline_kernel
def _offer(keys: Array, worst: Array, locks: Array, row: int, square: Any, other: int) -> bool:
    """Put ``other`` on a row's list if it belongs there; return False if it was on it."""
    key = np.int64(square) << 32 | 2 * other + 1
    if _is_listed(keys, row, key):
        return False
    while exchange(locks, row, 1):
        pass
    if not _is_listed(keys, row, key):
        length, before = keys.shape[1] // _STRIDE, fill_lanes(np.int64(0), _STRIDE)
        for step in range(row * length, (row + 1) * length):
            held = load_lanes(keys, step, _STRIDE)
            store_lanes(keys, step, min(held, max(shift_lanes(before, held), key)))
            before = held
        worst[row] = keys[row, keys.shape[1] - 1] >> 32
    exchange(locks, row, 0)
    return True


@inner_kernel
def _gather(entries: Array, start: int, stop: int, flag: int, members: Array, size: int) -> int:
    """Append the rows of the new entries, or of the old."""
    for position in range(start, stop):
        members[size] = entries[position] >> 1
        size += entries[position] & 1 == flag
    return size


@inline_kernel
def _tile(
    points: Array, others: Array, upper: int, lower: int, members: Array, first: int, last: int
) -> Any:
    """Return two rows' squared distances to four members, each split over two lanes."""
    length = points.shape[1] // LANES
    a, b = members[first] * length, members[min(first + 1, last)] * length
    c, d = members[min(first + 2, last)] * length, members[min(first + 3, last)] * length
    ua = ub = uc = ud = la = lb = lc = ld = fill_lanes(points.dtype.type(0), LANES)
    for step in range(length):
        above = load_lanes(points, upper * length + step, LANES)
        below = load_lanes(points, lower * length + step, LANES)
        member = load_lanes(others, a + step, LANES)
        ua, la = add_squared_gaps(ua, above, member), add_squared_gaps(la, below, member)
        member = load_lanes(others, b + step, LANES)
        ub, lb = add_squared_gaps(ub, above, member), add_squared_gaps(lb, below, member)
        member = load_lanes(others, c + step, LANES)
        uc, lc = add_squared_gaps(uc, above, member), add_squared_gaps(lc, below, member)
        member = load_lanes(others, d + step, LANES)
        ud, ld = add_squared_gaps(ud, above, member), add_squared_gaps(ld, below, member)
    return (
        fold_lanes(fold_lanes(ua, ub), fold_lanes(uc, ud)),
        fold_lanes(fold_lanes(la, lb), fold_lanes(lc, ld)),
    )


@plain_kernel
def _join(
    points: Array,
    others: Array,
    keys: Array,
    worst: Array,
    locks: Array,
    groups: Array,
    host_starts: Array,
    host_stops: Array,
    hosts: Array,
    guest_starts: Array,
    guest_stops: Array,
    guests: Array,
    mutual: bool,
    members: Array,
    limits: Array,
    squares: Array,
) -> int:
    n_pairs, none = 0, np.int64(0)
    for group in groups:
        start, stop = host_starts[group], host_stops[group]
        n_new = _gather(hosts, start, stop, none + 1, members, none)
        n_hosts = _gather(hosts, start, stop, none, members, n_new)
        start, stop = guest_starts[group], guest_stops[group]
        n_settled = _gather(guests, start, stop, none, members, n_hosts)
        size = _gather(guests, start, stop, none + 1, members, n_settled)
        for position in range(n_hosts):
            limits[position] = worst[members[position]] if mutual else -1
        begin = n_asked = n_settled if not n_new else 0 if mutual else n_hosts
        for top in range(begin, size, 2):
            while n_asked < min(top + _AHEAD, size):
                prefetch(points, members[n_asked])
                prefetch(keys, members[n_asked])
                n_asked += 1
            bottom = min(top + 1, size - 1)
            # A host meets the new hosts before it, an old guest the new hosts, and a new guest all.
            reach = n_hosts if bottom >= n_settled else min(bottom, n_new)
            upper, lower = members[top], members[bottom]
            n_pairs += 2 * reach
            for first in range(0, reach, LANES):
                left = right = _tile(points, others, upper, lower, members, first, reach - 1)
                if first + 4 < reach:
                    right = _tile(points, others, upper, lower, members, first + 4, reach - 1)
                theirs = load_lanes(limits, first // LANES, LANES)
                for position in range(top, bottom + 1):
                    row, is_top = members[position], position == top
                    sums = fold_lanes(
                        left[0] if is_top else left[1], right[0] if is_top else right[1]
                    )
                    found = lane_bits(sums)
                    beyond = max(theirs, worst[row]) < found
                    near = ~np.int64(beyond) & (1 << min(reach - first, LANES)) - 1
                    store_lanes(squares, 0, found)
                    while near:
                        lane = trailing_zeros(near)
                        near &= near - 1
                        other, square = members[first + lane], squares[lane]
                        is_near = square <= worst[row] and (other != row or not mutual)
                        if is_near and not _offer(keys, worst, locks, row, square, other):
                            continue  # the pair has been offered both ways before
                        if square <= limits[first + lane] and other != row:
                            _offer(keys, worst, locks, other, square, row)
                            limits[first + lane] = worst[other]
    return n_pairs
