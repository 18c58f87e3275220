"""Other projects' tools as candidates. Each runs with its own defaults, and imports its tool only when it is built."""
