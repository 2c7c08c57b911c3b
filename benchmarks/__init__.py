"""Speed and quality, measured. docs/performance.md and docs/results.md give the commands."""
