"""Measurements of the product beside a baseline in the same run."""
