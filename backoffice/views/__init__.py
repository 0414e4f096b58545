"""The screens that are not a model's list or page."""
