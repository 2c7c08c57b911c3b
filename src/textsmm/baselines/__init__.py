"""The rivals of SMM, one a file. Libraries are imported on first use, so reading settings stays quick."""
