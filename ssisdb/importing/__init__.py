"""Copies another SSIS catalog into this one, through its public views and procedures."""
