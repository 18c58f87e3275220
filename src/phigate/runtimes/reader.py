"""Read single lines of text with the PP-OCR reader, on any runtime."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.model.tiers import DeviceTier
from phigate.runtimes.interface import Model, Runtime, Tensor
from phigate.runtimes.registry import open_runtime
from phigate.runtimes.weights import Weights, find_weights, reader_model

# The reader gives one class for every 8 columns.
_STEP_PX = 8
_NARROWEST_PX = 32
_WIDEST_PX = 4096


@dataclass(frozen=True)
class RecognisedLine:
    text: str = field(repr=False)
    # For each character: its probability, and the column of the crop at which it was read.
    probabilities: tuple[float, ...] = field(repr=False)
    columns: tuple[float, ...] = field(repr=False)

    @property
    def confidence(self) -> float:
        return sum(self.probabilities) / len(self.probabilities) if self.probabilities else 0.0


class LineReader:
    def __init__(self, runtime: Runtime, weights: Weights) -> None:
        model = reader_model(weights)
        self._model = runtime.load(model.onnx)
        self._alphabet = model.alphabet
        self._fixed_height_px = model.fixed_height_px
        self._batch_size = runtime.batch_size

    @classmethod
    @cache
    def default(cls) -> Self:
        """The bundled reader on one CPU thread, loaded once."""
        return cls(open_runtime(DeviceTier.CPU, threads=1), find_weights())

    def read(
        self, crops: Sequence[NDArray[np.uint8]], *, height_px: int = 48, stretches: Sequence[float] | None = None
    ) -> list[RecognisedLine]:
        """Read upright crops, grey or RGB, of one line each.

        Time goes with area: a height of 32 takes under half as long, and a crop's stretch scales its width.
        """
        height_px = self._fixed_height_px or height_px
        scaled = [
            _scale(crop, height_px, stretch) for crop, stretch in zip(crops, stretches or [1] * len(crops), strict=True)
        ]
        inputs = [line_input(line, self._padded_width(line.shape[1])) for line in scaled]
        outputs = run_in_batches(self._model, inputs, self._batch_size)
        return [
            self._decode(output, _STEP_PX * crop.shape[1] / line.shape[1])
            for crop, line, output in zip(crops, scaled, outputs, strict=True)
        ]

    def _padded_width(self, width: int) -> int:
        if self._batch_size > 1:  # few widths make full batches
            return max(1 << (width - 1).bit_length(), 8 * _NARROWEST_PX)
        return max(width + -width % _STEP_PX, _NARROWEST_PX)

    def _decode(self, output: Tensor, columns_per_step: float) -> RecognisedLine:
        """Greedy CTC: each run of one class is one character, and blanks part the runs."""
        classes = output.argmax(axis=1)
        starts = np.flatnonzero(np.diff(classes, prepend=-1))
        middles = (starts + np.append(starts[1:], len(classes))) / 2
        best = np.maximum.reduceat(output[np.arange(len(classes)), classes], starts)
        spoken = classes[starts] != 0
        text = "".join(self._alphabet[index] for index in classes[starts][spoken])
        return RecognisedLine(text, tuple(best[spoken].tolist()), tuple((middles[spoken] * columns_per_step).tolist()))


def run_in_batches(model: Model, inputs: Sequence[Tensor], batch_size: int) -> list[Tensor]:
    """Each input's output, in order. Inputs of one shape travel together."""
    by_shape = defaultdict(list)
    for index, tensor in enumerate(inputs):
        by_shape[tensor.shape].append(index)
    outputs: dict[int, Tensor] = {}
    for indexes in by_shape.values():
        for start in range(0, len(indexes), batch_size):
            batch = indexes[start : start + batch_size]
            outputs.update(zip(batch, model(np.stack([inputs[index] for index in batch])), strict=True))
    return [outputs[index] for index in range(len(inputs))]


def line_input(picture: NDArray[np.uint8], width: int) -> Tensor:
    """A picture as PP-OCR takes it: three planes (blue first) in -1..1, padded on the right with zeros."""
    tensor = np.zeros((3, picture.shape[0], width), np.float32)
    planes = picture if picture.ndim == 2 else picture.transpose(2, 0, 1)[::-1]
    tensor[:, :, : picture.shape[1]] = planes * np.float32(2 / 255) - np.float32(1)
    return tensor


def _scale(crop: NDArray[np.uint8], height: int, stretch: float) -> NDArray[np.uint8]:
    colours = crop if crop.ndim == 2 else crop[..., :3] if crop.shape[2] >= 3 else crop[..., 0]
    width = min(max(round(stretch * crop.shape[1] * height / crop.shape[0]), 1), _WIDEST_PX)
    method = cv2.INTER_AREA if height < crop.shape[0] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(colours, (width, height), interpolation=method), np.uint8)
