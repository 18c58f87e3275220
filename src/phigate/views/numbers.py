"""How rates and times are written in every view."""

from phigate.stats import Rate


def percent(share: float) -> str:
    """A share that is not quite 0 or 1 never reads as 0% or 100%."""
    decimals = next((n for n in range(1, 6) if share in {0, 1} or 0 < round(share * 100, n) < 100), 6)
    if 0 < share < 0.01:
        decimals += 1
    return f"{share * 100:.{decimals}f}".rstrip("0").rstrip(".") + "%"


def fraction(rate: Rate) -> str:
    return f"{rate.events:,}/{rate.n:,}" if rate.n else "no result"


def interval(rate: Rate) -> str:
    return "–".join(map(percent, rate.confidence_interval_95)) if rate.confidence_interval_95 else "not measured"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def seconds(value: float | None) -> str:
    return "not measured" if value is None else f"{value:.3g} s"
