"""Looking along tracks in time. Positions are complex numbers, x + iy."""

import numpy as np
import pandas as pd


def track_rows(tracks: pd.DataFrame) -> list[np.ndarray]:
    """For each agent of each episode, its row numbers in order of time."""
    numbers = tracks.groupby(["episode", "agent"], sort=False).ngroup().to_numpy()
    order = np.lexsort((tracks.t, numbers))
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


def places_at(tracks: pd.DataFrame, offsets: np.ndarray) -> np.ndarray:
    """By row and offset, where the row's agent was that much later, as x + iy, interpolated.

    An offset of zero or less uses no later row.
    """
    times, places = tracks.t.to_numpy(), tracks.x.to_numpy() + 1j * tracks.y.to_numpy()
    result = np.empty((len(tracks), len(offsets)), dtype=complex)
    for rows in track_rows(tracks):
        result[rows] = np.interp(times[rows, None] + offsets, times[rows], places[rows])
    return result


def outcomes(tracks: pd.DataFrame, horizon: float, longest_gap: float) -> tuple[np.ndarray, np.ndarray]:
    """By row, where the agent turned out to be after `horizon`, and when that became known.

    Past its track's end or in a long gap, the place is NaN.
    """
    times, places = tracks.t.to_numpy(), places_at(tracks, np.array([horizon]))[:, 0]
    known = np.empty(len(times))
    for rows in track_rows(tracks):
        own = np.append(times[rows], np.inf)
        after = own.searchsorted(own[:-1] + horizon * (1 - 1e-9) - 4 * np.spacing(own[:-1]))
        near = own.searchsorted(own[:-1] + horizon * (1 - 1e-4))
        on_time = own[near] - own[:-1] <= horizon * (1 + 1e-4)
        places[rows[~on_time & (own[near] - own[near - 1] > longest_gap)]] = np.nan
        known[rows] = own[after]
    return places, known
