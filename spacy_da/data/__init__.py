"""Examples as plain records, and their conversion to and from tags, Docs and sentences."""
