class UnreadableFile(Exception):
    """One line that names the cause, the row if there is one, and the way out."""
