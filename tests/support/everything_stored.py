"""Search the whole database, decrypted, by no list of the places where a text could be."""

import re

from django.db import connection

from core import sql
from core.secrets import decrypt


def tables_with(*texts):
    found = set()
    for table in connection.introspection.table_names():
        stored = " ".join(row for (row,) in sql.rows(f"SELECT whole::text FROM {table} whole"))
        stored += " ".join(decrypt(token).reveal() for token in re.findall(r"gAAAAA[\w=-]{90,}", stored))
        if any(text.lower() in stored.lower() or text.encode().hex() in stored for text in texts):
            found.add(table)
    return found
