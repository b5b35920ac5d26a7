"""Runs a package: scopes, events, containers and precedence."""
