"""Buyers' personal details: find them, export them, erase them."""
