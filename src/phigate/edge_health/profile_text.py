"""Writing a profile as commented TOML."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from phigate.edge_health.profile_file import ProfileFile

_HEADER = "# A phigate device profile. Edit the budgets, then run: phigate profile THIS_FILE"

# Headings, and under each its keys with their comments.
_SECTIONS = {
    "Budgets. Those for time and memory start loose, to pass on a busy machine: tighten them.": {
        "maximum_latency_ms": "The slowest trial. A trial is the candidate's time on the whole corpus.",
        "minimum_throughput": "Cases a second, in the slowest trial.",
        "maximum_page_latency_ms": "Optional: the slowest case, divided by its input files.",
        "maximum_cold_start_ms": "Optional: from starting the process until the candidate has loaded.",
        "maximum_rss_bytes": "Peak memory of the worker and every process that it starts.",
        "maximum_device_memory_bytes": "Peak memory of the GPU's allocator.",
        "maximum_thermal_level": "0 nominal, 1 warm, 2 throttling, 3 critical.",
        "require_thermal": "If true, a missing thermal reading fails the profile.",
        "minimum_utility_rate": "The three rates must hold in every run, and in each track of it. No leak is allowed.",
        "maximum_abstention_rate": "",
        "minimum_quality_rate": "Hold decisions that are right.",
    },
    "How long to measure.": {
        "warmups": "Warm-ups are judged, and not timed.",
        "trials": "At least 3. With fewer than 20, p95 is just the maximum.",
        "sustained_seconds": "Optional: go on for this long, and show drift.",
        "timeout_s": "A case that takes longer is ended, and fails the profile.",
    },
    "The workload. Folders are relative to this file; a command runs in the current folder.": dict.fromkeys(
        ["tier", "candidate", "command", "models", "webgpu", "threads", "corpus", "parity", "policy"], ""
    ),
    "Bindings. Any change to what they cover fails the profile.\n"
    "# On another device, run: phigate pin --reference THIS_FILE --out NEW_FILE": dict.fromkeys(
        [
            "units_per_trial",
            "dataset_digest",
            "workload_digest",
            "provenance",
            "reference_output_digest",
            "reference_case_digests",
            "reference_decision_digests",
        ],
        "",
    ),
}


def write_profile(pinned: ProfileFile, path: Path, *, notes: Mapping[str, str], examples: Mapping[str, float]) -> None:
    """`notes` add to a key's comment, and `examples` are shown, commented out, for keys that are not set."""
    values = pinned.to_json(exclude_none=True)
    for key in values.keys() & {"corpus", "models"}:
        values[key] = Path(os.path.relpath(Path(values[key]).resolve(), path.resolve().parent)).as_posix()
    lines = [_HEADER, *_assignments("schema", pinned.schema)]
    for heading, keys in _SECTIONS.items():
        lines += ["", f"# --- {heading}"]
        for key, comment in keys.items():
            if key in values or key in examples:
                lines += ["", *(f"# {line}" for line in (comment, notes.get(key)) if line)] if comment else []
                lines += _assignments(key, values[key]) if key in values else [f"# {key} = {examples[key]}"]
    text = "\n".join([*lines, ""]).encode()
    with path.open("xb") as stream:
        stream.write(text)


def _assignments(key: str, value: Any) -> Iterator[str]:
    # Dotted keys and no tables, so that a line added at the end of the file means what it seems to.
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _assignments(f"{key}.{name}", inner)
    elif key.endswith("_digests"):
        yield from [f"{key} = [", *(f'    "{digest}",' for digest in value), "]"]
    else:
        yield f"{key} = {tomlkit.item(value).as_string()}"
