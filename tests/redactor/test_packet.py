import pytest

from phigate.redactor import PacketPage, check_packet, identity_token


def packet(*pages):
    return [PacketPage(identity=identity, number=number, total=total) for identity, number, total in pages]


@pytest.mark.parametrize(
    ("pages", "reasons"),
    [
        ([("a", 1, 2), ("a", 2, 2)], ()),
        ([("a", None, None), ("a", None, None)], ()),
        ([("a", 1, 2), ("a", 2, 2), ("a", 1, 1)], ()),
        ([("a", 1, 2), ("b", 2, 2)], ("identity_changed",)),
        ([("a", 1, 2), (None, 2, 2)], ("identity_unknown",)),
        ([("a", 1, 3), ("a", 3, 3)], ("pages_missing",)),
        ([("a", 1, 3), ("a", 2, 3)], ("pages_missing",)),
        ([("a", 1, 2), ("a", 2, 3)], ("pages_missing",)),
        ([("a", 1, 2), ("a", 2, 2), ("a", 2, 2)], ("pages_repeated",)),
        ([("a", 2, 2), ("a", 1, 2)], ("pages_disordered",)),
        ([("a", 1, 1), ("a", 2, 1)], ("counter_invalid",)),
        ([], ("pages_missing",)),
    ],
)
def test_reasons(pages, reasons):
    assert check_packet(packet(*pages)).reasons == reasons


def test_equal_contents_are_a_repeat_without_any_counter():
    page = PacketPage(identity="a", content_digest="same")
    assert check_packet([page, page]).reasons == ("pages_repeated",)


def test_pages_are_grouped_by_patient():
    verdict = check_packet(packet(("a", 1, 4), ("b", 2, 4), (None, 3, 4), ("a", 4, 4)))
    assert verdict.patients == ((0, 3), (1,))
    assert not verdict.consistent


def test_a_token_depends_on_the_key_and_the_value():
    tokens = {identity_token(value, key=key) for value in ("4711", "4712", "4711") for key in (b"one", b"two")}
    assert len(tokens) == 4
