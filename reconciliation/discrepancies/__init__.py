"""`review` collects the findings, `register` files them as discrepancies, and `repairs` closes them."""
