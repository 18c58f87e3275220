"""The map from a source's values to an export's, when the tool changed depth, window or polarity."""

from typing import Any, NamedTuple, Self

import numpy as np

from phigate.oracle.picture import Array, correlation

_SAMPLES = 12_000
_GROUP = 5
_EDGE_PX = 3


class ToneCurve(NamedTuple):
    before: Array
    after: Array

    @classmethod
    def fit(cls, source: Array, export: Array, by_range: Self, slack: float) -> Self:
        """The simplest curve that explains about as many pixels of two grey pictures as any does."""
        before, after = _in_order(*_unmasked_samples(source, export, slack))
        explained = np.abs(np.interp(before, *by_range) - after) <= slack
        detail = before != before[len(before) // 2]  # a black ground is black under every curve
        of_detail = np.count_nonzero(explained & detail) / np.count_nonzero(detail) if detail.any() else 1.0
        plausible = explained.mean() > 0.8 and of_detail >= 0.4
        if plausible and of_detail > 0.98:
            return by_range
        free = cls(*_medians(before, after))
        if correlation(freely := np.interp(before, *free), after) < 0.5:
            return by_range
        line = free.straightened(slack, float(export.min()), float(export.max()))
        shares = [np.mean(np.abs(fitted - after) <= slack) for fitted in (np.interp(before, *line), freely)]
        # A stretch of a few percent leaves the dark levels within the slack of `by_range`, and the bright ones not.
        if plausible and explained.mean() >= shares[0] - 0.005:
            return by_range
        return line if shares[0] >= shares[1] - 0.02 else free

    def straightened(self, slack: float, darkest: float, lightest: float) -> Self:
        """The straight line that most of the curve lies on, up to where it is clipped or the export's values end."""
        low, high = self.after.min(), self.after.max()
        free = (self.after > low) & (self.after < high)
        before, after = self.before[free], self.after[free]
        if (half := len(before) // 2) < 2:
            return self
        slope = np.median((after[-half:] - after[:half]) / (before[-half:] - before[:half]))
        offset = np.median(after - slope * before)
        if not slope or (near := np.abs(after - slope * before - offset) <= 2 * slack).sum() < 2:
            return self
        slope, offset = np.polyfit(before[near], after[near], 1)
        # The samples miss the rarest levels, such as those of small type.
        beyond = slope * self.before + offset - self.after
        low = low if beyond[self.after == low].min() < -slack else darkest
        high = high if beyond[self.after == high].max() > slack else lightest
        ends = np.array([low, high])[:: 1 if slope > 0 else -1]
        return type(self)((ends - offset) / slope, ends) if slope else self

    def apply(self, pixels: Array, kind: np.dtype[Any]) -> Array:
        rounded = np.asarray if kind.kind == "f" else np.rint
        if pixels.dtype.kind == "f":
            return np.asarray(rounded(np.interp(pixels, *self)), kind)
        levels = np.arange(int(pixels.min()), int(pixels.max()) + 1)
        table = np.zeros(256**pixels.itemsize, kind)
        table[levels] = rounded(np.interp(levels, *self))
        return table.take(pixels.view(f"u{pixels.itemsize}"))


def sample(values: Array) -> Array:
    stride = max(round((values.size / _SAMPLES) ** 0.5), 1)
    return values[::stride, ::stride].ravel()


def _unmasked_samples(source: Array, export: Array, slack: float) -> tuple[Array, Array]:
    """Leaves out where a strong edge has become flat. The ink's own level may be found almost only under masks."""
    if min(source.shape) <= _EDGE_PX:
        return sample(source), sample(export)
    parts = np.s_[:-_EDGE_PX, :-_EDGE_PX], np.s_[:-_EDGE_PX, _EDGE_PX:], np.s_[_EDGE_PX:, :-_EDGE_PX]
    before, after = (np.stack([sample(one[part]) for part in parts]) for one in (source, export))
    steps, kept_steps = (np.subtract(one.max(0), one.min(0), dtype=np.float32) for one in (before, after))
    kept = (steps <= 0.15 * (float(before.max()) - float(before.min()))) | (kept_steps > 8 * slack)
    return (before[0][kept], after[0][kept]) if kept.mean() > 0.5 else (before[0], after[0])


def _in_order(before: Array, after: Array) -> tuple[Array, Array]:
    """As floats. They are sorted first, which is many times quicker in 16 bits."""
    order = np.lexsort((after, before))
    return before[order].astype(np.float64), after[order].astype(np.float64)


def _medians(before: Array, after: Array) -> tuple[Array, Array]:
    """The median exported value for a spread of source values, from samples that are in order."""
    starts = np.flatnonzero(np.diff(before, prepend=-np.inf))
    levels, counts = before[starts], np.diff(starts, append=len(before))
    medians = after[starts + counts // 2]
    if len(levels) <= 8 * _GROUP:
        return levels, medians
    # A rare level has too few samples to outvote a mask, so its neighbours vote too.
    firsts = np.arange(0, len(levels) - _GROUP + 1, _GROUP)
    ranks = np.argsort(medians[firsts[:, None] + np.arange(_GROUP)], axis=1, kind="stable")
    chosen = np.union1d(firsts + ranks[:, _GROUP // 2], [0, len(levels) - 1, *np.flatnonzero(counts >= 20)])
    return levels[chosen], medians[chosen]
