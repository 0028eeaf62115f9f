"""What can be known of a theory and a domain before anything runs."""
