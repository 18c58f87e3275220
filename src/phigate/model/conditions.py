"""The conditions that phigate can draw: what makes an identifier hard to find, or which trick hides it."""

CONDITIONS = (
    *("at_edge", "black_ink", "blocky_type", "blur", "bright_and_dark", "clipped", "comment", "compressed", "ct"),
    *("cyrillic", "description", "differs_from_header", "dual_screen", "ecg_trace", "fax_noise", "file"),
    *("first_frame", "first_level", "folder", "four_deep", "glare", "greek", "handwriting", "held_out", "iso_2022"),
    *("label_block", "last_frame", "later_frame", "later_level", "later_page", "latin_1", "low_contrast"),
    *("mammogram", "middle_frame", "monochrome1", "monochrome2", "mr", "of_label", "of_macro", "of_thumbnail"),
    *("orientation_1", "orientation_2", "orientation_3", "orientation_4", "orientation_5", "orientation_6"),
    *("orientation_7", "orientation_8", "other_typeface", "outside_window", "over_tissue", "palette"),
    *("patient_entry", "photograph", "planar", "radiograph", "rgb", "second_overlay", "signature", "skew"),
    *("small_picture", "small_type", "spectral_doppler", "stamp", "sticker", "three_deep", "three_frames", "turned"),
    *("two_digit_year", "typed_note", "unapplied_redaction", "under_box", "undescribed", "utf16", "utf_8"),
    *("white_ink", "word_name", "world_name", "wrapped", "ybr_full", "ybr_full_422", "ybr_rct"),
)
