"""From a YAML config to checked, fingerprinted jobs."""
