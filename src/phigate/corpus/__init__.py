"""Cases with planted identifiers: the suites, the user's own images, and corpus folders."""
