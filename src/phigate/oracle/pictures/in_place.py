"""Whether an identifier's own place in the export still depends on its ink."""

import numpy as np

from phigate.model.geometry import region
from phigate.oracle.pictures.alignment import clip
from phigate.oracle.pictures.comparison import Comparison
from phigate.oracle.pictures.marks import Mark
from phigate.oracle.pictures.picture import correlation, distinct_channels


def judge_in_place(mark: Mark, comparison: Comparison) -> str | None:
    """The code of the leak, if there is one."""
    export = comparison.export
    box = clip(comparison.alignment.box(mark.box), export.size)
    if box is None:
        return None
    crop = export.pixels[region(box)]
    if (crop == crop[:, :1]).all():
        return None
    if comparison.same(box).all():
        return "ink_untouched"
    for line in mark.lines:
        ink = np.diff(line.ink)
        width = max(round(3 * ink.shape[1] / line.glyphs), 4)
        for view in distinct_channels(line.cut(export.pixels, comparison.alignment)):
            steps = np.diff(view.astype(np.float32))
            for start in range(0, max(ink.shape[1] - width, 0) + 1, 3):
                if abs(correlation(steps[:, start : start + width], ink[:, start : start + width])) > 0.85:
                    return "ink_legible"
    return None
