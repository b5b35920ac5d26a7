"""The Python side of sql/: install, deploy, a typed client and the agent's calls."""
