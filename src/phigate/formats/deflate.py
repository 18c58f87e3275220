"""Deflate and LZW, whose fast decoders don't say where a stream ended."""

import imagecodecs

# A code that clears the table, the end code, the bits that fill the byte, and some of the last code that holds data.
LZW_END_BYTES = 5


def inflate_exactly(compressed: bytes, expected: int) -> bytes | None:
    """Inflate a zlib stream that holds `expected` bytes and is followed by nothing. Otherwise, None."""
    try:
        data = bytes(imagecodecs.deflate_decode(compressed, out=max(expected, 1)))
    except imagecodecs.DeflateError:
        return None
    # libdeflate doesn't say where the stream ended. It ended with this checksum, so look for the first one.
    ending = int(imagecodecs.deflate_adler32(data)).to_bytes(4)
    return data if len(data) == expected and compressed.find(ending) == len(compressed) - 4 else None


def lzw_without_end(compressed: bytes, most: int) -> bytes:
    """What an LZW stream gives without its last bytes. If that is all of it, bytes follow its end."""
    try:
        return bytes(imagecodecs.lzw_decode(compressed.rstrip(b"\0")[:-LZW_END_BYTES], out=max(most, 1)))
    except imagecodecs.LzwError:
        return b""
