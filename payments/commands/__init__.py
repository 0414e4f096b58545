"""What a storefront or a person can ask for. The API and the admin call the same functions."""
