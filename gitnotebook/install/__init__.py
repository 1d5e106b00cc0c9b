"""Setting a repository up: the notebook's first files, the hooks, the agent hosts and the CI jobs."""
