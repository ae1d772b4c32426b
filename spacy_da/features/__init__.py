"""Tokens, spans and documents to arrays."""
