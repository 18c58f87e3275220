"""Check a run's header findings against DCMTK's dcmdump, which shares no code with phigate.

python -m benchmarks.field_check CORPUS RUN
"""

import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from phigate.openphi_vision import load_vision_cases
from phigate.openphi_vision.run_folder import RunFolder

_ELEMENT = re.compile(r"^ *\((\w{4}),(\w{4})\) \w\w \[(.*?)\] +#", re.MULTILINE | re.DOTALL)
_BINARY = re.compile(r"^ *\((\w{4}),(\w{4})\) (?:OB|OW|UN|\?\?) ([0-9a-f\\]{1,4096}) +#", re.MULTILINE)
_ITEM = b"\xfe\xff\x00\xe0"
_SHORT_ELEMENT = re.compile(rb"(?=(..)(..)(.)\0\0\0(.*))", re.DOTALL)


@dataclass
class Agreement:
    """Planted values, as (case, tag, text), by whether dcmdump shows them there and phigate reports them."""

    both: set[tuple[str, str, str]] = field(default_factory=set)
    only_dcmdump: set[tuple[str, str, str]] = field(default_factory=set)
    only_phigate: set[tuple[str, str, str]] = field(default_factory=set)


def check(corpus: Path, run: RunFolder) -> Agreement:
    rows, agreement = {row.id: row for row in run.report().cases}, Agreement()
    for case in (case for case in load_vision_cases(corpus) if case.id in rows):
        shown = _dump(run.exports / case.id)
        leaks = [f for f in rows[case.id].findings if f.leaks and f.identifier is not None and not f.source_case]
        reported = {(f.tag and f.tag[-8:], case.answers[f.asset].identifiers[f.identifier].text) for f in leaks}
        planted = (item for key in case.answers for item in key.identifiers if item.tag and not item.box)
        for item in (item for item in planted if item.kind != "time"):  # Safe Harbor allows a time of day
            tag = item.tag[-8:]
            dumped = any(item.text in value for value in shown[tag])
            if dumped or (tag, item.text) in reported:
                side = agreement.both if (tag, item.text) in reported else agreement.only_dcmdump
                (side if dumped else agreement.only_phigate).add((case.id, tag, item.text))
    return agreement


def _dump(folder: Path) -> dict[str, list[str]]:
    values = defaultdict(list)
    for path in (path for path in folder.rglob("*") if path.is_file()):
        # DCMTK can't convert every character set, and then prints nothing.
        for options in (["+U8"], []):
            done = subprocess.run(["dcmdump", "-q", "+L", "+uc", *options, path], capture_output=True, check=False)
            printed = done.stdout.decode(errors="replace")
            for group, element, value in _ELEMENT.findall(printed):
                values[f"{group}{element}".upper()].append(value)
            for group, element, words in _BINARY.findall(printed):
                data = b"".join(bytes.fromhex(word)[::-1] for word in words.split("\\"))
                text = data.replace(b"\0", b"").decode(errors="replace")  # UTF-16 too
                values[f"{group}{element}".upper()].append(text)
                if data.startswith(_ITEM):  # a private sequence, which dcmdump can't open without its VR
                    for found in _SHORT_ELEMENT.finditer(data):
                        values[(found[1][::-1] + found[2][::-1]).hex().upper()].append(
                            found[4][: found[3][0]].decode(errors="replace")
                        )
    return values


if __name__ == "__main__":
    result = check(Path(sys.argv[1]), RunFolder(Path(sys.argv[2])))
    print(f"{len(result.both)} values are left according to both")
    for name, values in (("only dcmdump", result.only_dcmdump), ("only phigate", result.only_phigate)):
        print(f"{name}: {len(values)}", *(" ".join(each) for each in sorted(values)), sep="\n  ")
