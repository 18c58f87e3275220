"""What counts as known metadata in more than one format. Known metadata is still searched."""

import re

# The longest name of a program, as in a Software field.
SHORT_TEXT_BYTES = 100

_TIME = re.compile(
    rb"(?:[-+:.,/' TZ0-9]|Mon|Tue|Wed|Thu|Fri|Sat|Sun"
    rb"|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|GMT|UTC|[AP]M){0,40}"
)
# How JPEG and JPEG 2000 encoders sign their streams.
_ENCODER = re.compile(
    rb"(?:Created by (?:GDCM/)?OpenJPEG|Created with (?:The )?GIMP|Creator: (?:JasPer|gd-jpeg|AWARE)"
    rb"|Kakadu-|OpenJPH Ver|Lavc"
    rb"|Intel\(R\) (?:IPP )?JPEG|LEAD Technologies|Created by: JJ2000|Created by Grok|charls \d)",
    re.IGNORECASE,
)
_KAKADU_LAYERS = re.compile(rb"Kdu-Layer-Info: [ -~]{0,100}\n[-+.,e\d\s]*")
# What DCMTK puts in every PNG and TIFF, beside its name.
_STOCK_WORDS = re.compile(rb"Converted DICOM Image|unnamed|\d{1,2}(?:\.\d{1,2}){2}\+?")


def is_stock_words(value: bytes) -> bool:
    return bool(_STOCK_WORDS.fullmatch(value.rstrip(b"\0")))


def is_time(value: bytes) -> bool:
    return bool(_TIME.fullmatch(value.rstrip(b"\0")))


def is_encoder_signature(comment: bytes) -> bool:
    return bool((len(comment) <= SHORT_TEXT_BYTES and _ENCODER.match(comment)) or _KAKADU_LAYERS.fullmatch(comment))
