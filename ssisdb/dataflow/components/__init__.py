"""One file for each data flow component."""
