"""Principals, permissions and keys."""
