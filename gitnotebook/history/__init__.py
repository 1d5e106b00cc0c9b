"""This package joins the notebook to git's history: it says which handover leads, and which commits belong to it."""
