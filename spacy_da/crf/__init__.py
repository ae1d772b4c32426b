"""A weighted linear-chain CRF: arrays in, arrays out."""
