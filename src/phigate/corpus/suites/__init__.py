"""The suites. Each is a module with `TRACKS` and `make_case(recipe)`."""
