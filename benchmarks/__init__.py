"""Side-by-side timings, accuracy studies and long fault runs: `python -m benchmarks`."""
