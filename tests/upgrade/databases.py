import gzip
import subprocess
from dataclasses import dataclass

import psycopg

from ops.launcher.programs import postgres_folder
from tests.launcher.running import tillbook
from tests.upgrade import sample


@dataclass(frozen=True)
class Database:
    url: str
    redis_url: str

    def rows(self, query):
        return rows(self.url, query)

    def run(self, *command, **more):
        """It must succeed. Returns its output."""
        done = tillbook(*command, **sample.SETTINGS | {"DATABASE_URL": self.url, "REDIS_URL": self.redis_url} | more)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


def load(url, release, *, then=""):
    psql = [postgres_folder(major=None, account=None) / "psql", "-X", "-q", "-1", "-v", "ON_ERROR_STOP=1"]
    dump = gzip.decompress((release / sample.DUMP).read_bytes())
    subprocess.run([*psql, url], input=dump + b"SET search_path = public;" + then.encode(), check=True)


def rows(url, query):
    with psycopg.connect(url) as connection:
        return set(connection.execute(query))
