"""The places in a file where an identifier can be.

An answer key's `place`, a plane's or text's `place` and a finding's `channel` all use these terms.
"""

PIXELS = "pixels"

PLACES = {
    PIXELS: "the main image",
    "metadata": "a standard attribute or text field",
    "file_name": "a file or folder name",
    "stray_file": "a file that is not an image",
    "trailing_bytes": "data after the end of the file's content",
    "archive": "a file inside an archive",
    "text_file": "a text file, such as a manifest or a sidecar",
    "working_folder": "the tool's working or temporary folder",
    "coded_data": "surplus bytes in compressed pixel data",
    "edge_padding": "pixels past the picture's edge, in its last tiles or blocks",
    "raw_bytes": "the file's raw bytes",
    # PNG, JPEG and TIFF
    "private_chunk": "a private chunk or segment",
    "colour_profile": "the colour profile",
    "palette": "the palette or its indexes",
    "animation_frame": "an animation frame",
    "surplus_rows": "image data past the last row",
    "exif": "EXIF data",
    "xmp": "XMP data",
    "thumbnail": "the thumbnail",
    "extra_channel": "a channel beyond colour and alpha",
    "jpeg_comment": "a comment inside a JPEG stream",
    # DICOM
    "private_attribute": "a private attribute",
    "free_text": "a free-text attribute",
    "sequence": "a nested sequence",
    "file_meta": "the file meta group",
    "preamble": "the preamble",
    "uid": "an original UID",
    "overlay": "an overlay plane",
    "high_bits": "the pixels' unused high bits",
    "icon": "the icon",
    "report_item": "an item of a structured report",
    "dicomdir": "the DICOMDIR",
    # PDF
    "page_text": "the page's text objects",
    "hidden_text": "the hidden OCR layer",
    "under_box": "the page without the boxes drawn over it",
    "beyond_crop": "the page beyond its crop box",
    "embedded_image": "an embedded image",
    "document_info": "the Info dictionary",
    "outline": "the outline",
    "annotation": "an annotation",
    "form_field": "a form field",
    "attachment": "an attachment",
    "earlier_revision": "an earlier revision",
    # Slides
    "label": "the slide's label image",
    "macro": "the slide's macro image",
    "description": "a directory's description",
    "vendor_tag": "a vendor's own text tag",
    "unlinked_bytes": "bytes that nothing in the file points to",
}

# Where tools have been seen to leave things. Exports are searched there, and no suite plants anything there.
_ONLY_IN_EXPORTS = {
    *("archive", "coded_data", "edge_padding", "extra_channel", "palette", "raw_bytes", "stray_file"),
    *("surplus_rows", "under_box", "working_folder"),
}
PLANTED_PLACES = tuple(place for place in PLACES if place not in _ONLY_IN_EXPORTS)


def describe_place(place: str) -> str:
    return PLACES.get(place, place.replace("_", " "))
