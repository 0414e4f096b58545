import gzip
import subprocess

import psycopg

from ops.launcher.programs import postgres_folder
from tests.upgrade import sample


def load(url, release, *, then=""):
    psql = [postgres_folder(major=None, account=None) / "psql", "-X", "-q", "-1", "-v", "ON_ERROR_STOP=1"]
    dump = gzip.decompress((release / sample.DUMP).read_bytes())
    subprocess.run([*psql, url], input=dump + b"SET search_path = public;" + then.encode(), check=True)


def rows(url, query):
    with psycopg.connect(url) as connection:
        return set(connection.execute(query))
