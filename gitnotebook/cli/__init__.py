"""Each command has a file here, named after it. This is the only package that prints.

`entry` starts the program, `app` lists the commands, and `reference` generates their documentation.
"""
