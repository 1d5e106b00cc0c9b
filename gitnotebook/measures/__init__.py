"""This package computes the measures that `stats` reports, which are proxies taken from the notebook."""
