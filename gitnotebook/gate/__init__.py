"""This package decides what makes a notebook invalid, and what refuses a commit."""
