"""Draws states, traces and explanations."""
