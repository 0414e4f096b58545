"""A dispute's state, its alerts and deadline, and what staff do about it. `effects.disputes` takes in its evidence."""
