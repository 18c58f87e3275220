"""Which of a case's files a redactor has to export."""

from phigate.model.exchange import VisionAsset, VisionInput, VisionOutput

UNSUPPORTED = VisionOutput(abstained=True, reasons=("unsupported_input",))


def main_assets(request: VisionInput) -> tuple[VisionAsset, ...]:
    """The inputs less any DICOMDIR or note that lies beside them, since dropping those is a sound redaction."""
    return tuple(asset for asset in request.assets if asset.kind != "other") or request.assets
