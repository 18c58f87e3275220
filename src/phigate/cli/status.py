"""The exit statuses."""

import errno

PASSED = 0
LEAK = 1
USAGE = 2
FAILED = 3
NOT_RUN = 4


def for_verdict(*, passed: bool, leaked: bool) -> int:
    return LEAK if leaked else PASSED if passed else FAILED


def for_os_error(error: OSError) -> int:
    """A full disk leaves a run incomplete. Any other error is a path that can't be used."""
    return FAILED if error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG} else USAGE
