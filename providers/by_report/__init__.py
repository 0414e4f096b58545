"""Any provider that Tillbook has no adapter for, followed by its report alone."""
