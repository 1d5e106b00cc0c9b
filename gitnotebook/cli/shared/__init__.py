"""This package holds what several commands share. Nothing in it is a command."""
