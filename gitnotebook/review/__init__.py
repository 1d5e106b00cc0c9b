"""The review of a branch, for a pull request: gather, render, post."""
