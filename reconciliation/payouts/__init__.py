"""Layer 3: book the provider's payouts, and match them to deposits at the bank."""
