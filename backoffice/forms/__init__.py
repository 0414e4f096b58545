"""What staff can do. Each form says what will happen, and its `save` makes one call."""
