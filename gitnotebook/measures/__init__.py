"""The measures that `stats` reports: proxies computed from the notebook."""
