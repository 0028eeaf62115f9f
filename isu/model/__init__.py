"""Terms, types, containers and the information state."""
