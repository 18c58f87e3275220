"""Pictures as hospitals hold them, whose identifiers may be anywhere and in any type."""
