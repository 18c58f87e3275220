"""The byte search: identifiers left in a file as text, in any common spelling or encoding."""
