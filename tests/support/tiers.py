"""Optional tools, small ONNX graphs and a page of text, for the tests of the device tiers."""

import importlib.util
import os

import cv2
import numpy as np
import onnx
import pytest
from onnx import helper

from phigate.model.errors import Unavailable


def skip_unless_in_ci(reason):
    """CI installs every optional tool, so a missing one is a failure there."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need_modules(*names):
    for name in names:
        if importlib.util.find_spec(name) is None:
            skip_unless_in_ci(f"{name} is not installed")


def need_browser():
    need_modules("playwright", "websockets", "platformdirs")
    from phigate.runtimes.browser.chromium import find_chromium
    from phigate.runtimes.browser.package import find_package

    try:
        find_chromium()
        find_package()
    except Unavailable as error:
        skip_unless_in_ci(str(error))


def graph(*nodes, opset=11, **constants):
    """A model from x, of four free sizes, to y."""
    body = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, list("nchw"))],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
        [onnx.numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    return helper.make_model(body, opset_imports=[helper.make_opsetid("", opset)], ir_version=10).SerializeToString()


def node(op, inputs="x", output="y", **attributes):
    return helper.make_node(op, inputs.split(" "), [output], **attributes)


def noise(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def text_batch(count, height, width):
    """Lines of text, scaled as the models expect. On noise their outputs are near zero, and any runtime agrees."""
    pages = np.full((count, height, width), 255, np.uint8)
    for at, page in enumerate(pages):
        cv2.putText(page, f"Rose {41 + at}", (4, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 0, 2)
    return np.repeat(pages[:, None], 3, axis=1).astype(np.float32) / 127.5 - 1
