"""Bring what people already keep into the notebook: find it, read it, plan what is new, and write that."""
