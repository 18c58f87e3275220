"""Manifests, sidecars and logs."""

import base64
import hashlib
import json
import uuid

import numpy as np
import pytest
from support.format_files import codes, picture_places, text_places
from support.release_files import INK

from phigate.formats.png import encode_png
from phigate.formats.read import read_contents

RNG = np.random.default_rng(0)


def table(rows, separator=","):
    return "\n".join(separator.join(map(str, row)) for row in rows)


DIGESTS = [hashlib.sha256(bytes([number])).hexdigest() for number in range(200)]
MANIFESTS = {
    "empty": "",
    "checksums": table(((digest, f"{number}.png") for number, digest in enumerate(DIGESTS)), "  "),
    "pseudonyms": "\n".join(DIGESTS) + "\n",
    "uuids": "\n".join(str(uuid.UUID(digest[:32])) for digest in DIGESTS),
    "uids": "\n".join(f"2.25.{int(digest[:30], 16)}" for digest in DIGESTS),
    "labels": "id,age,label\n"
    + table(zip(range(3000), RNG.integers(20, 90, 3000), RNG.integers(0, 2, 3000), strict=True)),
    "features": table(RNG.normal(size=(60, 40)) * RNG.uniform(1, 900, 40) + RNG.uniform(0, 5000, 40)),
    "bval": " ".join(["0"] * 10 + ["1000"] * 90 + ["0", "2000"] * 45),
    "bvec": table(RNG.normal(size=(3, 190)).round(6), " "),
    "sidecar": json.dumps({"SliceTiming": [n % 9 / 9 for n in range(72)], "Sequence": "SK\\SP"}, indent=1),
    "log": "\x1b[32mdone\x1b[0m 完了\r\n" * 200,
}


@pytest.mark.parametrize("kind", MANIFESTS)
def test_ordinary_text_is_clean(kind):
    contents = read_contents(MANIFESTS[kind].encode())
    assert (contents.format, contents.problems, contents.planes) == ("text", (), ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_read_as_people_save_it(encoding):
    contents = read_contents("file;patient\r\na.png;Muñoz\r\n".encode(encoding))
    assert (text_places(contents, "Muñoz"), contents.problems) == ({"text_file"}, ())
    assert text_places(read_contents(json.dumps({"by": "Muñoz"}).encode(encoding)), "Muñoz")


def test_text_in_another_character_set_is_searched_and_never_clean():
    contents = read_contents("file;patient\r\na.png;Muñoz\r\n".encode("cp1252"))
    assert (text_places(contents, "Muñoz"), codes(contents)) == ({"text_file"}, {"stray_file"})


COLOUR_INK = np.dstack([INK, INK // 2, INK])
SPELLED_PICTURES = {
    "base64": (json.dumps({"preview": base64.b64encode(encode_png(INK)).decode()}), INK),
    "wrapped base64": (json.dumps({"preview": base64.encodebytes(encode_png(INK)).decode()}), INK),
    "csv": (table(INK), INK),
    "savetxt": (table([[f"{value:.18e}" for value in row] for row in INK], " "), INK),
    "json": (json.dumps({"pixels": INK.tolist()}, indent=1), INK),
    "json in colour": (json.dumps(COLOUR_INK.tolist()), COLOUR_INK),
    "a row for each pixel": ("y,x,value\n" + table((*at, INK[at]) for at in np.ndindex(INK.shape)), INK),
    "characters": (table(np.where(INK > 99, "#", "."), ""), np.where(INK > 99, ord("#"), ord("."))),
    "flat list": (json.dumps(INK.ravel().tolist()), None),
    "wrapped list": (table(INK.reshape(-1, 12)), None),
    "raw base64": (base64.encodebytes(INK.tobytes()).decode(), None),
    "raw hex": (INK.tobytes().hex(), None),
    "ascii85": (base64.a85encode(encode_png(INK), wrapcol=72).decode(), None),
    "svg": ('<svg><path d="M0 0L9 9"/></svg>', None),
}


@pytest.mark.parametrize("kind", SPELLED_PICTURES)
def test_a_picture_spelled_as_text_is_not_clean(kind):
    text, pixels = SPELLED_PICTURES[kind]
    contents = read_contents(text.encode())
    assert contents.problems
    assert pixels is None or picture_places(contents, pixels) == {"text_file"}
