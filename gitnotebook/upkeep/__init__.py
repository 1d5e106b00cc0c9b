"""This package finds what in a notebook may no longer be true or needed, for `tidy`. It changes nothing."""
