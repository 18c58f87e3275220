"""Readers that turn a file's bytes into planes, texts and leftovers, and account for every byte."""
