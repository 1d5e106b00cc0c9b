"""What makes a notebook invalid, and what refuses a commit."""
