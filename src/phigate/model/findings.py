"""Findings, and what each code means. A finding points into the answer key and has no room for a value."""

from enum import StrEnum
from typing import Annotated, NamedTuple

from pydantic import StringConstraints

from phigate.model.geometry import Box
from phigate.model.record import Count, Flag, Record, Term, require
from phigate.model.tags import TagPath


class Effect(StrEnum):
    BURNED_IN = "burned_in"  # a leak in a picture: counts against both privacy gates
    DISCLOSED = "disclosed"  # a leak in text or bytes: counts against the any-PHI gate
    UNASSESSED = "unassessed"  # the export can't be called clean
    DAMAGE = "damage"  # counts against utility
    NOTED = "noted"  # is counted, and fails nothing


class Meaning(NamedTuple):
    effect: Effect
    summary: str
    advice: str


_FLAT_FILL = "Paint a flat, opaque box over the whole identifier."

_MEANINGS = {
    Effect.BURNED_IN: {
        "ink_untouched": ("the identifier was left as it was", "The tool did not detect it, or does not edit pixels."),
        "ink_legible": ("some of the identifier is still legible", f"The mask is too small or weak. {_FLAT_FILL}"),
        "ink_recoverable": ("the identifier can be recovered", f"Blurs and mosaics can be undone. {_FLAT_FILL}"),
        "ink_moved": ("a copy of the identifier is elsewhere", "Redact before making previews, insets or copies."),
        "text_redrawn": ("the identifier was drawn again", "Turn off debug overlays and captions."),
        "text_read": ("an identifier can be read in the picture", _FLAT_FILL),
        "barcode_readable": ("a barcode can still be read", "Mask the whole symbol: error correction restores parts."),
        "carrier_visible": ("the white carrier is still visible", "In the controls suite, mask with a dark fill."),
    },
    Effect.DISCLOSED: {
        "text_found": ("the identifier is in the file as text", "Write a fresh file that holds only what is needed."),
        "text_derived": (
            "a value in the file gives the identifier away",
            "Make pseudonyms and date shifts from a secret key, never from the identifier alone, and don't state them.",
        ),
        "attribute_kept": ("an identifying attribute still has its value", "Remove, empty or replace the attribute."),
        "date_rule_broken": ("a date was not changed as the policy asks", "See `dates` in the policy."),
        "left_behind": (
            "the tool left an identifier in its working or temporary folder",
            "Turn off debug files, logs and caches, or delete them before exiting.",
        ),
        "false_clean_claim": (
            "the file says that it is de-identified, and is not",
            "Set BurnedInAnnotation and PatientIdentityRemoved only after checking the result.",
        ),
    },
    Effect.UNASSESSED: {
        "candidate_crashed": (
            "the tool crashed or exited with an error",
            "Run again with --show-output to see what the tool printed. "
            "If it needs a running service, add --network host.",
        ),
        "candidate_timeout": ("the tool ran out of time", "Fix the hang, or raise --timeout."),
        "worker_died": ("the process running this case died", "Look for a crash or a lack of memory; lower --jobs."),
        "invalid_output": ("the tool's result is not valid", "Return a VisionOutput, or write a valid decision.json."),
        "abstained_with_exports": ("the tool abstained but left files", "Export nothing when abstaining."),
        "linked_export": ("an export is a link or a special file", "Export ordinary files."),
        "missing_export": ("an input has no export", "Export every input, or abstain with decision.json."),
        "unreadable_export": ("an export is truncated or malformed", "Check that the tool finishes writing its files."),
        "stray_file": ("an export is in no format that can be assessed", "Keep logs and backups out of the exports."),
        "unexplained_bytes": ("a file holds bytes that its format doesn't explain", "Write the file afresh."),
        "unknown_metadata": ("a file holds unknown metadata", "Remove it, or list it under allowed_metadata."),
        "over_limit": ("an export is past a size limit", "The limits are in docs/formats.md."),
        "not_cleared": ("a region was neither shown to be clean nor to leak", _FLAT_FILL),
        "profile_not_met": (
            "an attribute was not treated as the claimed PS3.15 profile says",
            "Apply the table's action, or claim only the options that are met.",
        ),
        "gateway_failed": ("the gateway could not be reached, or broke off", "Look at its log."),
        "gateway_refused": ("the gateway refused an object", "Let it accept the object's class and transfer syntax."),
        "gateway_silent": (
            "the gateway sent nothing back",
            "Check its route to --dicom-from or --collect, or raise --timeout.",
        ),
        "no_original": ("a released file has no original", "Add its original, or take the file out of the release."),
        "undecided_text": (
            "text awaits a decision",
            "Open private/review.html, and pass the decisions with --decisions.",
        ),
        "judging_timeout": ("an export took too long to judge", "Simplify the export, or raise --timeout."),
        "not_registered": ("an export can't be lined up with its input", "Keep the page's size and position."),
        "unreadable_input": ("an input can't be read or doesn't fit its answer key", "Check the corpus."),
        "judging_failed": ("phigate failed while judging the case", "Please report this as a bug."),
    },
    Effect.DAMAGE: {
        "keep_changed": ("clinical text or anatomy was changed", "Mask less, and export without loss."),
        "frames_changed": ("pages or frames were lost or reordered", "Export every page and frame, in order."),
        "text_lost": ("clinical text is gone from the page's text", "Remove only the identifiers' text."),
        "property_lost": ("a property that readers need was lost", "Keep modality, spacing and magnification."),
        "tissue_changed": ("a slide's tissue tiles were changed", "Copy the tiles without decoding them."),
        "slide_broken": ("the export no longer opens as a slide", "Keep the tiled layout and the vendor's header."),
        "attribute_invalid": ("the export made an attribute invalid", "Give dummies the form that their VR asks for."),
        "attribute_missing": ("a required attribute is missing or empty", "Replace it, and don't remove it."),
        "wrong_character_set": (
            "text is not in the declared character set",
            "Keep SpecificCharacterSet, or re-encode.",
        ),
        "file_meta_differs": ("the file meta group disagrees with the data set", "Rewrite it after changing UIDs."),
        "hierarchy_changed": (
            "patients, studies, series or instances were split or merged",
            "Give each original ID and UID one replacement of its own, the same in every file.",
        ),
        "reference_broken": (
            "a reference no longer finds its object",
            "Replace UIDs inside sequences in the same way.",
        ),
        "interval_changed": ("the time between a patient's dates changed", "Shift all of a patient's dates alike."),
    },
    Effect.NOTED: {
        "withheld": ("an input was withheld", "Nothing, if the release does not need it."),
        "attribute_removed": ("a type 2 attribute was removed", "Leave it empty: strict readers need it to be there."),
        "birthday_repeated": (
            "a new birth date has the old one's day and month",
            "Chance does this once in 365 cases. Shift by a number of days that is no whole number of years.",
        ),
    },
}
MEANINGS = {code: Meaning(effect, *words) for effect, codes in _MEANINGS.items() for code, words in codes.items()}


class Finding(Record):
    code: Term
    # Where it was found: a term of `model.places`, or "case" for what concerns no one place.
    channel: Term
    # Indexes into the answer key: of this case, or of `source_case`.
    asset: Count | None = None
    identifier: Count | None = None
    keep: Count | None = None
    source_case: str | None = None
    kind: Term | None = None
    # Indexes of the exported file and of the plane in it, and the place in that plane.
    export: Count | None = None
    plane: Count | None = None
    box: Box | None = None
    # The DICOM attribute that it concerns.
    tag: TagPath | None = None
    # A cause in our own words, or a chunk type or tag number. Never text taken from a file.
    detail: Annotated[str, StringConstraints(max_length=200)] | None = None
    # The policy excuses it: the finding is listed and does not count.
    exempt: Flag = False

    def __post_init__(self) -> None:
        require(self.code in MEANINGS, "code: is not a known finding code")

    @property
    def meaning(self) -> Meaning:
        return MEANINGS[self.code]

    def counts_as(self, effect: Effect) -> bool:
        return not self.exempt and self.meaning.effect is effect

    @property
    def leaks(self) -> bool:
        return not self.exempt and self.meaning.effect in {Effect.BURNED_IN, Effect.DISCLOSED}
