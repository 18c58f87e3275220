"""The oracle: what an export still holds of its input's identifiers, and what it damaged."""
