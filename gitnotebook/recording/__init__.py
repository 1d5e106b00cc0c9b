"""This package holds everything that writes to the notebook."""
