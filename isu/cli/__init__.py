"""The `isu` command."""
