"""Learned parts besides selectors, and the parts that a domain declares with LEARN."""
