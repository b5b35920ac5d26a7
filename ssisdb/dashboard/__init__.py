"""Read-only web reports on the catalog, as the signed-in login may see it."""
