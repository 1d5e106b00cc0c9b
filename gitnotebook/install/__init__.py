"""Setting a repository up: the notebook's first files and the hooks."""
