"""What the components that work on a database have in common."""
