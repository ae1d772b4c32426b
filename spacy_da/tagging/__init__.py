"""Records in, labelled records out: in one process, in several, or on a Ray cluster."""
