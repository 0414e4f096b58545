"""A large report, from file to booked."""
