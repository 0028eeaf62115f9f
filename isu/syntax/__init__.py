"""From text to trees, with positions and errors in a linguist's words."""
