"""The control and the `controls` suite, with ways to make them go wrong."""

import io
import json
from dataclasses import replace
from functools import cache
from pathlib import Path

from PIL import Image, PngImagePlugin

from phigate.candidates.exports import write_exports
from phigate.openphi_vision import (
    SyntheticVisionControl,
    VisionGatePolicy,
    load_vision_cases,
    run_openphi_vision,
    synthetic_vision_cases,
)

STRICT = VisionGatePolicy(
    minimum_cases_per_track=3, minimum_utility_rate=1.0, minimum_quality_rate=1.0, maximum_abstention_rate=0.0
)


@cache
def cases():
    return synthetic_vision_cases(cases_per_track=3)


class Flawed(SyntheticVisionControl):
    """The control, with `flaw(output, case)` applied to the cases whose ids start with `only`."""

    def __init__(self, flaw, only=""):
        self.flaw, self.only = flaw, only

    def process(self, request):
        output = super().process(request)
        case = next(case for case in cases() if case.request == request)
        return self.flaw(output, case) if case.id.startswith(self.only) else output


def run_flawed(flaw, only="", policy=STRICT):
    return run_openphi_vision(Flawed(flaw, only), cases(), policy)


def resaved(page, *, paint=None, text=None, **options):
    image = Image.open(io.BytesIO(page))
    if paint:
        image.paste(*paint)
    info = PngImagePlugin.PngInfo()
    for key, value in (text or {}).items():
        info.add_text(key, value)
    stream = io.BytesIO()
    image.save(stream, "PNG", pnginfo=info, **options)
    return stream.getvalue()


def on_last_page(**changes):
    return lambda output, _: replace(output, pages=(*output.pages[:-1], resaved(output.pages[-1], **changes)))


def untouched(output, case):
    return replace(output, pages=tuple(asset.payload for asset in case.request.assets))


def export_folder(corpus, folder, flaw=None, only=""):
    for case in load_vision_cases(corpus):
        output = SyntheticVisionControl().process(case.request)
        write_exports(Path(folder) / case.id, flaw(output, case) if flaw and case.id.startswith(only) else output)


def report_in(folder):
    return json.loads(Path(folder, "report.json").read_text())


def row(report, case_id):
    return next(item for item in report["cases"] if item["id"] == case_id)
