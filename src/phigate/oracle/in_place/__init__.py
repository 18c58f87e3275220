"""Each identifier's own box: cleared, a leak, or not cleared."""
