"""Speed and ranking, measured through the public interfaces: ``python -m benchmarks``."""
