"""Layer 2: match the provider's report lines to operations, and book each line. Start at `report_lines`."""
