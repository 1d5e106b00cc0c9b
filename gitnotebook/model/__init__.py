"""The model holds a notebook's contents as plain values. Nothing here reads or writes a file."""
