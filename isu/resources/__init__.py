"""The world outside the state: tables."""
