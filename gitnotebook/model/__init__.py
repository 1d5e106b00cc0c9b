"""What a notebook holds, as plain values. Nothing here reads or writes a file."""
