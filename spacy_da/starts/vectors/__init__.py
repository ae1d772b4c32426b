"""Static word vectors as dense features."""
