"""A pretrained transformer's states as features: `--encoder`."""
