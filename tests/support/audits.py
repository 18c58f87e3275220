"""Writing the two folders of an audit, running it and reading its table."""

import csv

from support.series import encoded_dataset

from phigate.cli.app import invoke


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else encoded_dataset(content))


def audit(folder, *options, out="run"):
    paths = [folder / "originals", folder / "release", "--out", folder / out]
    return invoke(["audit", *map(str, [*paths, "--jobs", "1", *options])])


def table(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def files_of(run):
    return {row["file"]: row for row in table(run / "private" / "files.csv")}
