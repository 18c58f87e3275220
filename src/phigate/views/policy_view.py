"""What a policy loosens, in words for the first lines of a verdict."""

from phigate.openphi_vision.policy import COMMAND_LINE_DEFAULTS, VisionGatePolicy
from phigate.views.numbers import counted, percent


def loosened(policy: VisionGatePolicy, excused_findings: int) -> str | None:
    """One sentence, or None for a policy that is as strict as the defaults."""
    options = [option for option in policy.profile_options or () if option != "clean_pixel_data"]
    usual = VisionGatePolicy.from_json(COMMAND_LINE_DEFAULTS)
    clauses = {
        f"these kinds may stay: {', '.join(policy.exempt_kinds)}": policy.exempt_kinds,
        "dates may stay, but for the birth date": policy.dates == "kept",
        f"PS3.15 options apply: {', '.join(options)}": options,
        f"private attributes may stay from: {', '.join(policy.safe_private_creators)}": policy.safe_private_creators,
        f"this metadata may stay: {', '.join(policy.allowed_metadata)}": policy.allowed_metadata,
        f"these objects may be withheld: {', '.join(policy.may_withhold)}": policy.may_withhold,
        "clinical text may be masked": policy.mask_all_text,
        f"pictures may be lossy, down to an SSIM of {policy.minimum_picture_quality}": policy.minimum_picture_quality,
        f"clinical content may differ by {policy.utility_tolerance:g} grey levels": policy.utility_tolerance,
        f"only {percent(policy.minimum_utility_rate)} of cases must keep their clinical content": (
            policy.minimum_utility_rate < usual.minimum_utility_rate
        ),
        f"only {percent(policy.minimum_quality_rate)} of hold decisions must be right": (
            policy.minimum_quality_rate < usual.minimum_quality_rate
        ),
        f"the tool may abstain on {percent(policy.maximum_abstention_rate)} of cases": (
            policy.maximum_abstention_rate > usual.maximum_abstention_rate
        ),
    }
    listed = "; ".join(clause for clause, applies in clauses.items() if applies)
    return f"The policy is loosened, and excused {counted(excused_findings, 'finding')}: {listed}." if listed else None
