"""Adaptation methods, the recipes that combine them, and choosing among recipes."""
