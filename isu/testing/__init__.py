"""Running transcripts and checking declared properties."""
