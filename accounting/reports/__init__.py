"""What the business did in a period: its figures, its rates, and the rows behind each."""
