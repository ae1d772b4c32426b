"""spaCy factories and components, the predictor behind them, and model files."""
