"""This package holds what stays in one clone and is no cache: atomic writes, the lock, and the local records."""
