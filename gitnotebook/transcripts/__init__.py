"""The agent hosts' transcripts, kept in a private index and organised into episodes."""
