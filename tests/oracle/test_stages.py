import pytest
from support.pictures import draw_page

from phigate.model.cases import VisionCase
from phigate.model.exchange import VisionInput, VisionOutput
from phigate.oracle.assess import assess


@pytest.mark.parametrize(
    ("broken", "left"),
    [
        ("assess.inspect_pictures", {"text_found"}),
        ("assess.TextSearch.in_texts", {"ink_untouched"}),
        ("inspection.CopySearch.search", {"text_found", "ink_untouched"}),
        ("assess.check_containers", {"text_found", "ink_untouched"}),
        ("assess.check_headers", {"text_found", "ink_untouched"}),
        ("assess.digest_pixels", {"text_found", "ink_untouched"}),
    ],
)
def test_a_fault_in_one_stage_keeps_the_leaks_of_the_others(monkeypatch, caplog, broken, left):
    def fail(*arguments, **options):
        raise ValueError("Marguerite" + " Okafor")

    asset, key = draw_page().png("page.png")
    case = VisionCase(id="a", request=VisionInput(assets=[asset], track="image"), expected_hold=False, answers=[key])
    monkeypatch.setattr(f"phigate.oracle.{broken}", fail)
    findings = assess(case, VisionOutput(pages=(asset.payload,), names=("48291736.png",))).findings
    assert {finding.code for finding in findings} == {"judging_failed", *left}
    assert "Marguerite Okafor" not in caplog.text + repr(findings)
