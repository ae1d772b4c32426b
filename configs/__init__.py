"""Recipes and task defaults, as spaCy configs."""
