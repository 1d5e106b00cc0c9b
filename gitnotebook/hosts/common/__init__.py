"""What the hosts share: the terms in which each one is described, and the tools for reading transcripts."""
