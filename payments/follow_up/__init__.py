"""What stays open on a payment until the provider or a person settles it, with its alerts and holds."""
