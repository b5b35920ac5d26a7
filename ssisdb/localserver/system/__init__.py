"""The views, functions and procedures that come with the server."""
