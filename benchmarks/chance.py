"""How often the text search accuses random pseudonyms, UIDs and date shifts: python -m benchmarks chance"""

import base64
import uuid
from collections.abc import Iterator
from datetime import date, timedelta
from random import Random

from benchmarks.ratio import Ratio
from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.studies import cases as studies
from phigate.corpus.suites import clinical
from phigate.formats.contents import Text
from phigate.model.cases import CaseList, VisionCase
from phigate.model.tracks import VisionTrack
from phigate.oracle.text.other_cases import OtherCases
from phigate.oracle.text.search import TextSearch

# What tools say of their work.
_METHODS = (
    "Basic Application Confidentiality Profile, Retain Long. Modified Dates, Clean Pixel Data Option",
    "dates shifted; names removed; black box over burned-in text; allow list for private tags",
)


def measure(seed: int) -> Iterator[Ratio]:
    rng = Random(seed)
    for name, suite, keys, exports in (("clinical", clinical, 100, 400), ("studies", studies, 16, 125)):
        accused = 0
        for index in range(keys):
            case = suite.make_case(CaseRecipe(suite=name, seed=seed, track=VisionTrack.DICOM, index=index))
            search = TextSearch(case, OtherCases(CaseList(())))
            for _ in range(exports):
                files = enumerate(_honest_headers(case, rng))
                found = search.settle([item for export, texts in files for item in search.in_texts(texts, export)])
                accused += any(finding.leaks for finding in found)
        yield Ratio(f"accidental matches, {name}", accused, "honest exports", keys * exports, 1e-4, unit="cases")


def _honest_headers(case: VisionCase, rng: Random) -> Iterator[list[Text]]:
    shift = timedelta(rng.choice((-1, 1)) * rng.randrange(1, 3650))
    pseudonym = rng.choice(
        (
            f"ANON{rng.randrange(10**6):06}",
            f"{rng.randrange(10**10):010}",
            rng.randbytes(8).hex(),
            str(uuid.UUID(int=rng.getrandbits(128))),
            base64.b32encode(rng.randbytes(10)).decode(),
        )
    )
    uids: dict[str, str] = {}
    for key in case.answers:
        texts = [Text("metadata", pseudonym, tag=tag) for tag in ("00100010", "00100020")]
        texts.append(Text("metadata", rng.choice(_METHODS), tag="00120063"))
        for item in key.identifiers:
            if item.tag and item.kind == "uid":
                texts.append(Text("uid", uids.setdefault(item.text, f"2.25.{rng.getrandbits(128)}"), tag=item.tag))
            elif item.tag and item.kind in {"date", "birth_date"} and item.place != "free_text" and item.text.isdigit():
                texts.append(Text(item.place, f"{date.fromisoformat(item.text) + shift:%Y%m%d}", tag=item.tag))
        yield texts
