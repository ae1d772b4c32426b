"""The catalogue of public corpora, and the demo sample."""
