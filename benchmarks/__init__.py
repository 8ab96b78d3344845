"""The scripts behind docs/benchmarks.md. Run each from the project's root, as `python -m benchmarks.NAME`."""
