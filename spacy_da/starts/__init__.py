"""What training can start from besides corpora.

Each folder has a `view` module, which tagging needs, and a `start` module, which only training
needs. Loading a model imports the first alone, so these packages import nothing themselves.
"""
