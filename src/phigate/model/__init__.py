"""Records, the answer key, digests and errors. Import from the modules: a candidate must not load the key."""
