"""Word lists as features and partial labels: `--lexicon`."""
