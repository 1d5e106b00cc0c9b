"""The notebook joined to git's history: which handover leads, and which commits belong to it."""
