"""The picture side of the oracle: does any exported pixel still depend on an identifier's ink?"""
