"""The random programs of utils/fuzz-rewrite."""
