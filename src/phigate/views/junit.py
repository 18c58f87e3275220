"""JUnit XML with a test for each gate, for a CI system to show."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from phigate.views.console import printable


class Check(NamedTuple):
    group: str
    name: str
    passed: bool
    sentence: str
    # Reported, and not part of the verdict.
    skipped: bool = False


def junit_xml(suite_name: str, checks: Sequence[Check], properties: dict[str, str]) -> str:
    counts = {
        "tests": str(len(checks)),
        "failures": str(sum(not check.passed and not check.skipped for check in checks)),
        "errors": "0",
    }
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, name=suite_name, skipped=str(sum(c.skipped for c in checks)))
    listed = SubElement(suite, "properties")
    for name, value in properties.items():
        SubElement(listed, "property", name=name, value=printable(value))
    for check in checks:
        test = SubElement(suite, "testcase", classname=check.group, name=check.name)
        if check.skipped or not check.passed:
            SubElement(test, "skipped" if check.skipped else "failure", message=check.sentence)
        SubElement(test, "system-out").text = check.sentence
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=True) + "\n"
