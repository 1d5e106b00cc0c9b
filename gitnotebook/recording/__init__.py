"""Everything that writes to the notebook."""
