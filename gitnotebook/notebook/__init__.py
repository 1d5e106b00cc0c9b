"""The format and its model: Markdown, handovers, notes, the state fold, storage."""
