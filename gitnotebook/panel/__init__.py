"""A read-only site for the person who directs the agents."""
