"""What staff can do. Each form says what will happen, and its `perform` makes one call."""
