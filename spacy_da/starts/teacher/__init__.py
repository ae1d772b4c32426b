"""A fast student of any pipeline: `--base PIPELINE --distill`."""
