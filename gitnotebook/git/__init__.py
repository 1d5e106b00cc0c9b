"""This is the only code that starts git or imports pygit2."""
