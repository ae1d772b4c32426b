"""spaCy factories and components, model files and tokenizer matching."""
