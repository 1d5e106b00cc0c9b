"""Reading a notebook from the work tree, the staging area or a commit, through the one derived index."""
