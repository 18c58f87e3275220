"""The fast way to inflate pixel data."""

import imagecodecs


def inflate_exactly(compressed: bytes, expected: int) -> bytes | None:
    """Inflate a zlib stream that holds `expected` bytes and is followed by nothing. Otherwise, None."""
    try:
        data = bytes(imagecodecs.deflate_decode(compressed, out=max(expected, 1)))
    except imagecodecs.DeflateError:
        return None
    # libdeflate doesn't say where the stream ended. It ended with this checksum, so look for the first one.
    ending = int(imagecodecs.deflate_adler32(data)).to_bytes(4)
    return data if len(data) == expected and compressed.find(ending) == len(compressed) - 4 else None
