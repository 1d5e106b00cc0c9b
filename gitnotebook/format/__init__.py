"""This package handles the files of a notebook as text: Markdown, front matter, the parsers and the packs.

See docs/format.md.
"""
