"""What every screen shares: small mixins for `ModelAdmin`, the base of forms, and the look of values."""
