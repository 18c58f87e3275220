"""Opens an ONNX file for the tiers that read or edit its graph."""

from collections.abc import Sequence

import onnx

from phigate.model.errors import VisionGateError
from phigate.model.record import require


def parse_model(onnx_model: bytes) -> onnx.ModelProto:
    try:
        model = onnx.load_model_from_string(onnx_model)
    except Exception as error:  # protobuf's own, which onnx does not export
        kind = type(error).__name__
    else:
        require(model.graph.input and len(model.graph.output) == 1, "a model needs one input and one output")
        return model
    raise VisionGateError(f"a model could not be read ({kind}); check that it is a whole ONNX file")


def model_input(model: onnx.ModelProto) -> onnx.ValueInfoProto:
    """Old exporters list the weights among the inputs."""
    weights = {tensor.name for tensor in model.graph.initializer}
    found: onnx.ValueInfoProto = next(value for value in model.graph.input if value.name not in weights)
    return found


def example_shape(model: onnx.ModelProto, *, scale: int = 1) -> tuple[int, ...]:
    """A small shape that the model takes. Its free sizes differ, and its sides are the detector's multiples of 32."""
    sizes = [size.dim_value for size in model_input(model).type.tensor_type.shape.dim]
    return tuple(size if size > 0 else scale * max(1, 32 * (axis - 1)) for axis, size in enumerate(sizes))


def with_input_shape(model: onnx.ModelProto, shape: Sequence[int]) -> bytes:
    """A copy that takes one shape only, so that onnxruntime can work out all the others when it loads it."""
    fixed = onnx.ModelProto()
    fixed.CopyFrom(model)
    for size, value in zip(model_input(fixed).type.tensor_type.shape.dim, shape, strict=True):
        size.dim_value = value
    del fixed.graph.value_info[:]
    fixed.graph.output[0].type.tensor_type.ClearField("shape")
    payload: bytes = fixed.SerializeToString()
    return payload


def state_pads(model: onnx.ModelProto) -> None:
    """Write out the zero padding of pools and convolutions that leave it unsaid, since Core ML requires it."""
    for node in model.graph.node:
        settings = {entry.name: entry for entry in node.attribute}
        mode = settings["auto_pad"].s if "auto_pad" in settings else b"NOTSET"
        if "kernel_shape" in settings and "pads" not in settings and mode in (b"NOTSET", b"VALID"):
            if mode == b"VALID":
                settings["auto_pad"].s = b"NOTSET"
            node.attribute.append(onnx.helper.make_attribute("pads", [0, 0] * len(settings["kernel_shape"].ints)))
