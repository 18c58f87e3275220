import dataclasses
import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.control_runs import STRICT, cases

from phigate.model.digests import digest_bytes, digest_json
from phigate.model.payloads import MappedFile, chunks
from phigate.openphi_vision import (
    Identifier,
    ReleaseProvenance,
    VisionAsset,
    VisionGateError,
    VisionGatePolicy,
    VisionInput,
    VisionOutput,
)

SECRET = "Rose Hill"


@pytest.mark.parametrize(
    ("build", "field"),
    [
        (lambda: VisionAsset(payload=SECRET), "payload"),
        (lambda: VisionAsset(payload=b""), "payload"),
        (lambda: VisionAsset(payload=b"x", kind=SECRET), "kind"),
        (lambda: VisionAsset(payload=b"x", name=f"../{SECRET}"), "name"),
        (lambda: VisionInput(assets=(), track="image"), "assets"),
        (lambda: VisionOutput(pages=(b"x",), abstained=True), "pages"),
        (lambda: VisionOutput(structural_hold="yes"), "structural_hold"),
        (lambda: Identifier(kind="name", text=SECRET), "box"),
        (lambda: Identifier(kind="name", text=SECRET, box=(5, 5, 5, 9)), "box"),
        (lambda: Identifier(kind=SECRET, text=SECRET, place="metadata"), "kind"),
        (lambda: dataclasses.replace(STRICT, minimum_utility_rate=float("nan")), "minimum_utility_rate"),
        (lambda: dataclasses.replace(STRICT, minimum_utility_rate=95), "minimum_utility_rate"),
        (lambda: dataclasses.replace(STRICT, minimum_cases_per_track=True), "minimum_cases_per_track"),
        (lambda: dataclasses.replace(STRICT, minimum_cases_per_track=0), "minimum_cases_per_track"),
        (lambda: dataclasses.replace(STRICT, required_tracks=()), "required_tracks"),
        (lambda: VisionGatePolicy.from_json(STRICT.to_json() | {SECRET: 1}), "unknown key"),
    ],
)
def test_bad_input_names_the_field_and_not_the_content(build, field):
    with pytest.raises(VisionGateError, match=field) as raised:
        build()
    assert SECRET not in str(raised.value)
    assert raised.value.__context__ is None


def test_records_are_frozen_and_keyword_only():
    with pytest.raises(dataclasses.FrozenInstanceError):
        STRICT.minimum_utility_rate = 0
    with pytest.raises(TypeError):
        VisionAsset(b"x")


def test_repr_shows_no_private_value():
    for case in cases():
        assert case.private_markers[0] not in repr(case)


def test_provenance_follows_file_contents_and_not_their_place(tmp_path):
    for name, weights in [("a", b"1"), ("b", b"1"), ("c", b"2")]:
        (tmp_path / name).write_bytes(weights)
    a, b, c = (ReleaseProvenance.from_files(model=[tmp_path / name]) for name in "abc")
    assert a.digest == b.digest != c.digest
    assert ReleaseProvenance.from_files(model=[tmp_path / "a"], model_license=[tmp_path / "c"]).digest != a.digest


@settings(derandomize=True, max_examples=50)
@given(st.dictionaries(st.text(max_size=5), st.integers(-9, 9) | st.text(max_size=5), min_size=1))
def test_json_digest_ignores_key_order_and_nothing_else(value):
    assert digest_json(value) == digest_json(dict(reversed(value.items())))
    assert digest_json(value) != digest_json(value | {next(iter(value)): None})


def test_a_mapped_file_reads_like_its_bytes(tmp_path):
    data = bytes(range(251)) * 40_000
    (tmp_path / "slide").write_bytes(data)
    mapped = MappedFile(tmp_path / "slide")
    assert b"".join(chunks(mapped)) == data
    assert digest_bytes(mapped) == hashlib.sha256(data).hexdigest()
