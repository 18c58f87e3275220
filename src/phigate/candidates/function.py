"""A function from an image to an image, as a candidate."""

import inspect
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np
from PIL import Image

from phigate.candidates.inputs import UNSUPPORTED, main_assets
from phigate.formats.contents import Pixels, Plane
from phigate.formats.display import window
from phigate.formats.png import encode_png
from phigate.formats.read import read_contents
from phigate.model.digests import digest_bytes
from phigate.model.exchange import VisionInput, VisionOutput
from phigate.model.provenance import ReleaseProvenance
from phigate.model.record import require

_UINT16_MAX = 2**16 - 1
_LOST_PIXELS = {"unreadable_export", "over_limit"}


def from_function(
    function: Callable[[Any], Any], *, arrays: bool = False, files: Iterable[str | Path] = (), settings: Any = None
) -> "FunctionCandidate":
    """Make a candidate that calls `function` on every page and frame, and exports each result as a PNG.

    The function gets an 8-bit RGB Pillow image, in which a deeper source is scaled and never clipped. With `arrays`
    it gets a uint8 or uint16 array at full depth, H×W if grey. Either is its own to change. It returns an image or an
    array. The provenance binds the function's source, this host, `files` (such as weights) and `settings` (JSON).
    """
    require(callable(function), "function: must be callable")
    code = _underlying(function)
    provenance = ReleaseProvenance.from_files(
        model=[*_source_files(code), *files],
        preprocessing=[_signature_of(code), _plain_values(function), arrays, settings],
        packages=["numpy", "pillow"],
        runtime=_own_version(code),
    )
    return FunctionCandidate(function, _as_array if arrays else _as_image, provenance)


class FunctionCandidate:
    local_only = True

    def __init__(
        self, function: Callable[[Any], Any], present: Callable[[Plane], Any], provenance: ReleaseProvenance
    ) -> None:
        self._function = function
        self._present = present
        self.provenance = provenance

    def process(self, request: VisionInput) -> VisionOutput:
        pages = []
        for asset in main_assets(request):
            contents = read_contents(asset.payload)
            frames = [plane for plane in contents.planes if plane.place == "pixels"]
            # A slide has no such frame: its tissue is too large to be one image.
            if not frames or any(problem.code in _LOST_PIXELS for problem in contents.problems):
                return UNSUPPORTED
            pages += [encode_png(_pixels_of(self._function(self._present(frame)))) for frame in frames]
        return VisionOutput(pages=tuple(pages))


def _as_image(plane: Plane) -> Image.Image:
    pixels = plane.pixels()
    colour = Image.fromarray(_squeezed(window(pixels[..., : 3 if pixels.shape[2] >= 3 else 1], plane.value_range)))
    image = colour.convert("RGB")
    if pixels.shape[2] in {2, 4}:
        image.putalpha(Image.fromarray(np.rint(pixels[..., -1] * (255 / plane.value_range[1])).astype(np.uint8)))
    return image


def _as_array(plane: Plane) -> Pixels:
    pixels = _squeezed(plane.pixels())
    if pixels.dtype in (np.uint8, np.uint16):
        return pixels.copy()
    # A PNG holds neither signs nor fractions, so such values are shifted, and scaled only if they don't then fit.
    values = np.nan_to_num(pixels.astype(np.float64), nan=0, posinf=0, neginf=0)
    values -= values.min()
    if values.max() > _UINT16_MAX or (pixels.dtype.kind == "f" and values.any()):
        values *= _UINT16_MAX / values.max()
    return np.asarray(np.rint(values), np.uint16)


def _squeezed(pixels: Pixels) -> Pixels:
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels


def _pixels_of(result: object) -> Pixels:
    if isinstance(result, Image.Image):
        direct = result.mode in {"L", "LA", "RGB", "RGBA", "F"} or result.mode.startswith("I")
        result = np.asarray(result if direct else result.convert("RGBA" if result.has_transparency_data else "RGB"))
    if not isinstance(result, np.ndarray):
        raise TypeError("the function must return the redacted image, as a Pillow image or a NumPy array")
    if result.dtype in (np.uint8, np.uint16):
        return result
    # np.where and the like widen the type and keep the values. Anything else has no one meaning as a picture.
    narrow = np.clip(np.nan_to_num(result), 0, _UINT16_MAX).astype(np.uint8 if result.max() <= 255 else np.uint16)
    if not np.array_equal(narrow, result):
        raise TypeError("the function must return whole numbers from 0 to 65535; convert its array to uint8 or uint16")
    return np.asarray(narrow)


def _underlying(function: Any) -> Any:
    """The function or class in which the work is written."""
    while isinstance(function, partial):
        function = function.func
    return inspect.unwrap(function) if inspect.isroutine(function) else type(function)


def _source_files(code: Any) -> list[Path]:
    """The whole module, since the function's helpers and constants decide its results too."""
    try:
        path = Path(inspect.getfile(code))
    except (TypeError, OSError):  # built in, or typed at a prompt
        return []
    return [path] if path.is_file() else []


def _signature_of(code: Any) -> list[str]:
    """What tells two functions apart that share a file, or have none."""
    name = getattr(code, "__qualname__", "")
    return [name, _digest_code(code.__code__)] if hasattr(code, "__code__") else [name]


def _digest_code(code: CodeType) -> str:
    constants = [_digest_code(value) if isinstance(value, CodeType) else _plain(value) for value in code.co_consts]
    return digest_bytes(repr((code.co_code, code.co_names, constants)).encode())


def _plain_values(function: Any) -> list[str]:
    """The numbers and texts that were bound to the function, as by `partial(mask, rows=40)` or a closure."""
    if isinstance(function, partial):
        return [_plain((function.args, tuple(function.keywords.items()))), *_plain_values(function.func)]
    closure = inspect.getclosurevars(function).nonlocals.values() if inspect.isfunction(function) else ()
    return [_plain((*closure, getattr(function, "__defaults__", None)))]


def _plain(value: object) -> str:
    """Other objects are left out: they may change as the function runs, or print their address."""
    if isinstance(value, tuple):
        return f"({','.join(map(_plain, value))})"
    return ascii(value) if isinstance(value, int | float | str | bytes | None) else "?"


def _own_version(code: Any) -> dict[str, str]:
    """The version of the package that the function comes from, whose other modules it may use."""
    package = sys.modules.get((getattr(code, "__module__", None) or "").partition(".")[0])
    return {"function": str(getattr(package, "__version__", ""))}
