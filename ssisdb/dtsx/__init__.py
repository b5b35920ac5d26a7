"""Reads packages and projects into an immutable model; format versions end here."""
