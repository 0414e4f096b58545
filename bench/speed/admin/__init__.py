"""The admin and the periodic tasks on a year of payments."""
