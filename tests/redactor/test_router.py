from dataclasses import replace

import pytest

from phigate.model.observations import FieldReading
from phigate.redactor import RouterPolicy, route_fields, route_readings

OCR = FieldReading(
    field="dose", reader="ocr", text="1.0 mg", type="dose", page=0, box=(10, 10, 60, 24), confidence=0.95
)
VLM = replace(OCR, reader="vlm")


@pytest.mark.parametrize("change", [{}, {"text": " 1.0MG"}, {"box": (50, 20, 90, 40)}, {"confidence": 0.8}])
def test_readings_that_agree_are_accepted(change):
    assert route_readings(OCR, replace(VLM, **change)).accepted


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"text": "10 mg"}, "text_differs"),
        ({"text": "1,0 mg"}, "text_differs"),
        ({"type": "weight"}, "type_differs"),
        ({"page": 1}, "page_differs"),
        ({"box": (60, 10, 90, 24)}, "boxes_apart"),
        ({"confidence": 0.79}, "low_confidence"),
        ({"handwritten": True}, "handwritten"),
    ],
)
def test_each_doubt_has_its_reason_in_either_order(change, reason):
    other = replace(VLM, **change)
    assert route_readings(OCR, other).reasons == route_readings(other, OCR).reasons == (reason,)


def test_every_reason_is_given_and_no_text():
    routing = route_readings(OCR, replace(VLM, text="7.0 mg", confidence=0.2))
    assert routing.reasons == ("text_differs", "low_confidence")
    assert "mg" not in repr(routing)


def test_two_blank_readings_are_not_an_agreement():
    assert route_readings(replace(OCR, text=""), replace(VLM, text=" ")).reasons == ("text_empty",)


def test_a_policy_moves_the_limits():
    doubtful = replace(VLM, confidence=0.5, handwritten=True)
    assert route_readings(OCR, doubtful, RouterPolicy(minimum_confidence=0.5, accept_handwriting=True)).accepted


def test_fields_are_routed_apart_and_need_both_readers():
    routings = route_fields([OCR, replace(OCR, field="weight"), VLM])
    assert [(routing.field, routing.reasons) for routing in routings] == [("dose", ()), ("weight", ("single_reader",))]
