"""The further places that a checkout reads from: other worktrees, origin's branches, and the notebooks kept apart."""
