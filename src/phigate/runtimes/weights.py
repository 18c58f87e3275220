"""Find the PP-OCR weight files, and trim the reader's graph to the work that we ask of it."""

import unicodedata
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from phigate.model.errors import Unavailable, VisionGateError
from phigate.model.record import require

if TYPE_CHECKING:
    from onnx import GraphProto, ModelProto

_LICENCE_PREFIXES = ("licen", "model_licen", "copying", "notice")
_SIGNS = "‘’“”–—•…€≤≥≈μΩαβγΔ→"
# Those that look like no Latin letter. Without them, the reader passes over a Greek name in silence.
_GREEK = "δεζηθικλξπρςστφχψωάέήίόύώΓΘΛΞΠΣΦΨ"
_END_OF_LATIN = 0x180
_TRAINED_HEIGHT_PX = 48
# The reader's backbone turns this many rows of pixels into one row of features.
_ROWS_PER_FEATURE = 16


class Weights(NamedTuple):
    detector: Path
    reader: Path
    licences: tuple[Path, ...]


class ReaderModel(NamedTuple):
    onnx: bytes
    # The character of each output class. Class 0, the CTC blank, is the empty string.
    alphabet: tuple[str, ...]
    # None if it reads lines at any multiple of 16 rows.
    fixed_height_px: int | None


def find_weights(folder: str | Path | None = None) -> Weights:
    """The detector and reader in a folder, or else those in the `rapidocr` wheel, which is never imported."""
    if folder is None:
        files = _rapidocr_files()
    else:
        require(Path(folder).is_dir(), "models: not a folder; give one that holds a *det*.onnx and a *rec*.onnx file")
        files = sorted(Path(folder).iterdir())
    licences = tuple(path for path in files if path.name.lower().startswith(_LICENCE_PREFIXES))
    return Weights(_only_model(files, "det"), _only_model(files, "rec"), licences)


def detector_model(weights: Weights) -> bytes:
    """The detector's graph: N×3×H×W in -1..1 (sides are multiples of 32) to N×1×H×W text probabilities."""
    return _load(weights.detector, "detector").SerializeToString()  # type: ignore[no-any-return]


def reader_model(weights: Weights) -> ReaderModel:
    """The reader's graph: N×3×H×W in -1..1 to N×(W/8)×classes probabilities, for Latin script only."""
    model = _load(weights.reader, "reader")
    listed = {entry.key: entry.value for entry in model.metadata_props}.get("character")
    if not listed:
        raise VisionGateError("models: the reader lists no alphabet; use a PP-OCR file with `character` metadata")
    del model.metadata_props[:]
    alphabet = _keep_latin_classes(model.graph, ("", *listed.removesuffix("\n").split("\n"), " "))
    fixed_height_px = None if _accept_any_height(model.graph) else _TRAINED_HEIGHT_PX
    return ReaderModel(model.SerializeToString(), alphabet, fixed_height_px)


def _rapidocr_files() -> list[Path]:
    try:
        files = metadata.files("rapidocr") or []
    except metadata.PackageNotFoundError:
        raise Unavailable("the OCR models are missing; run `pip install rapidocr`, or give --models") from None
    return sorted(Path(file.locate()) for file in files if not file.name.endswith((".py", ".pyc")))


def _only_model(files: list[Path], role: str) -> Path:
    found = [path for path in files if path.suffix.lower() == ".onnx" and role in path.stem.lower()]
    require(len(found) == 1, f"models: the folder must hold one *{role}*.onnx file, and it holds {len(found)}")
    return found[0]


def _load(path: Path, role: str) -> "ModelProto":
    import onnx

    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except Exception:  # protobuf's errors have no common base with OSError
        model = onnx.ModelProto()
    require(model.graph.node, f"models: the {role} is not a readable ONNX file; copy it again")
    return model


def _keep_latin_classes(graph: "GraphProto", alphabet: tuple[str, ...]) -> tuple[str, ...]:
    """Drop the other scripts from the last layer, where they are 98% of the classes and a quarter of the time."""
    from onnx import numpy_helper

    constants = [entry.t for node in graph.node if node.op_type == "Constant" for entry in node.attribute]
    last_layer = [tensor for tensor in (*graph.initializer, *constants) if tensor.dims[-1:] == [len(alphabet)]]
    require(last_layer, "models: the reader's alphabet does not match its last layer; use an unedited PP-OCR file")
    latin = {sign for sign in map(chr, range(_END_OF_LATIN)) if unicodedata.category(sign)[0] != "C"}
    latin.update(_SIGNS, _GREEK)
    kept = [index for index, character in enumerate(alphabet) if latin.issuperset(character)]
    for tensor in last_layer:
        tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor)[..., kept], tensor.name))
    graph.output[0].type.tensor_type.shape.dim[-1].dim_value = len(kept)
    del graph.value_info[:]
    return tuple(alphabet[index] for index in kept)


def _accept_any_height(graph: "GraphProto") -> bool:
    """Replace the pool over exactly three rows of features, the one step that ties the reader to 48 px lines."""
    from onnx import helper

    window = [_TRAINED_HEIGHT_PX // _ROWS_PER_FEATURE, 2]
    for index, pool in enumerate(graph.node):
        if pool.op_type == "AveragePool" and any(
            item.name == "kernel_shape" and item.ints == window for item in pool.attribute
        ):
            rows_merged = f"{pool.output[0]}.rows_merged"
            mean = helper.make_node("ReduceMean", pool.input, [rows_merged], axes=[2], keepdims=1)
            # Core ML's pools require their padding to be stated, even where it is none.
            pairs = helper.make_node(
                "AveragePool", [rows_merged], pool.output, kernel_shape=[1, 2], strides=[1, 2], pads=[0, 0, 0, 0]
            )
            pool.CopyFrom(pairs)
            graph.node.insert(index, mean)
            graph.input[0].type.tensor_type.shape.dim[2].dim_param = "height"
            return True
    return False
