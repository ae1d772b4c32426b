"""Correcting a trained pipeline: `--base`."""
