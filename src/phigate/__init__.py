"""A release gate for tools that redact patient identifiers from medical images."""
