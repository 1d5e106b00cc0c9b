"""What we know of each agent host: its variables, its hooks, its project files and its transcripts.

To add a host, write a subclass of `Host` in a file of its own, and give it a line in `registry.py`. A host whose
transcripts we read has a folder instead, so that a hook never loads the reader.
"""
