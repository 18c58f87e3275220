"""Time phigate against its floors and peers: python -m benchmarks [NAME ...] [--seed N]"""

import argparse
import compileall
import secrets
from importlib import import_module

import phigate
from phigate.cli.app import use_one_thread

NAMES = (
    "formats",
    "corpus",
    "oracle",
    "chance",
    "scaling",
    "reference",
    "tiers",
    "edge_health",
    "commands",
    "layouts",
    "large_runs",
    "audit",
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; all by default")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="a fresh one by default")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    use_one_thread()
    compileall.compile_dir(phigate.__path__[0], quiet=1)  # as pip did for the peers and the floors' libraries
    print(f"Seed {options.seed}.")
    missed = False
    for name in options.names or NAMES:
        print(f"\n### {name}\n\n| What | Ours | Against | Theirs | Ratio | Aim |\n|---|--:|---|--:|--:|---|")
        for ratio in import_module(f"benchmarks.{name}").measure(options.seed):
            over = ratio.target is not None and ratio.value > ratio.target
            aim = "" if ratio.target is None else f"≤ {ratio.target:.3g}" + (", **missed**" if over else "")
            ours, theirs = (f"{amount:.3g} {ratio.unit}" for amount in (ratio.ours, ratio.theirs))
            print(f"| {ratio.what} | {ours} | {ratio.against} | {theirs} | {ratio.value:.3g} | {aim} |", flush=True)
            missed |= over
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
