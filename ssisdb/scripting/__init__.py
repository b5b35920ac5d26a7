"""Script Tasks and Script Components, run on Mono."""
