"""Evaluating a pipeline, diagnosing two domains, choosing what to label, and wording verdicts."""
