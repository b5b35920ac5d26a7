"""Runs batches and modules, statement by statement."""
