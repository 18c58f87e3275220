import subprocess
import sys

import numpy as np

from phigate.formats.png import encode_png
from phigate.formats.read import read_contents
from phigate.model.exchange import VisionAsset, VisionInput
from phigate.openphi_vision import synthetic_vision_cases
from phigate.redactor.control import SyntheticVisionControl


def test_it_masks_the_top_rows_and_holds_as_expected():
    for case in synthetic_vision_cases(cases_per_track=6):
        output = SyntheticVisionControl().process(case.request)
        assert (output.decides_holds, output.structural_hold) == (True, case.expected_hold)
        for asset, page in zip(case.request.assets, output.pages, strict=True):
            source, export = read_contents(asset.payload), read_contents(page)
            pixels = export.planes[0].pixels()
            assert not pixels[:56].any()
            assert np.array_equal(pixels[56:], source.planes[0].pixels()[56:])
            assert (export.format, pixels.shape[2], export.texts) == ("png", 3, ())


def test_it_abstains_when_the_carrier_lies_below_its_mask():
    pixels = np.zeros((96, 256, 3), np.uint8)
    pixels[70, 70] = 255
    output = SyntheticVisionControl().process(
        VisionInput(assets=(VisionAsset(payload=encode_png(pixels)),), track="image")
    )
    assert (output.abstained, output.reasons) == (True, ("residual_identifier",))


def test_it_loads_no_model_library():
    code = (
        "import sys, phigate.redactor.control; sys.exit(bool({'onnx', 'onnxruntime', 'wordfreq'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
