"""Where the work is done: shards, threads, Dask workers and checkpoints. None changes the model."""
