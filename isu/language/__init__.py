"""From words to moves and back."""
