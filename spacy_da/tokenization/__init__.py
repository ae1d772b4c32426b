"""Inferring how a corpus cuts its words, and cutting raw text in the same way."""
