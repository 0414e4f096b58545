"""A bookshop that takes payments through Tillbook's public API. The part to read is `tillbook_client.py`."""
