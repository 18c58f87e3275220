"""The user's decisions on text: a CSV file that the review page writes, and that carries over to the next release."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from phigate.corpus.tables import Table

COLUMNS = ("decision", "id", "wording", "layout")
_TABLE = Table("the decisions file", needed=("decision", "id"), optional=("wording", "layout"))
_ID = re.compile("t[0-9a-f]{16}")
# Not yes or no, which could answer either question.
_CHOICES: dict[str, Literal["keep", "pull"]] = {
    **dict.fromkeys(("keep", "k", "ok", "safe", "allow", "clean"), "keep"),
    **dict.fromkeys(("pull", "p", "leak", "phi", "remove", "identifier"), "pull"),
}


class Decision(NamedTuple):
    choice: Literal["keep", "pull"]
    # For people. Only the id counts, since a spreadsheet turns such wording as 1-2 into a date.
    wording: str
    layout: str


def read_decisions(path: Path | None) -> dict[str, Decision]:
    """By the id of a group. A row with no decision is left out."""
    decisions: dict[str, Decision] = {}
    for line, row in _TABLE.read(path) if path else ():
        group, word = row["id"].casefold(), row["decision"].casefold().strip(".")
        if not _ID.fullmatch(group):
            raise _TABLE.error(line, "id is not one that an audit gave; copy the row from private/decisions.csv")
        if not word:
            continue
        if word not in _CHOICES:
            raise _TABLE.error(line, "decision must be keep, pull or empty")
        decision = Decision(_CHOICES[word], row["wording"].removeprefix("'"), row["layout"].removeprefix("'"))
        if decisions.setdefault(group, decision).choice != decision.choice:
            raise _TABLE.error(line, "an earlier row has the same id and the other decision; remove one")
    return decisions
