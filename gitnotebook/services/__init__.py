"""This package handles long-running commands that outlive their shell, and the sandbox restarts that they do not."""
