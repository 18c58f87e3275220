"""Running one stage of an assessment so that a fault in it loses nothing that was found before or after."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from phigate.model.findings import Finding

_log = logging.getLogger(__name__)


@contextmanager
def stage(findings: list[Finding]) -> Iterator[None]:
    """An exception in the block becomes a `judging_failed` finding, and the assessment goes on."""
    try:
        yield
    except Exception as error:
        # The exception's text may quote the file, so only its type and place are given.
        _log.error("judging failed:\n%s", "".join(traceback.format_tb(error.__traceback__)))
        findings.append(Finding(code="judging_failed", channel="case", detail=type(error).__name__))
