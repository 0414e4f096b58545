import gzip
from dataclasses import dataclass

import psycopg

from bench.migrated import run_script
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
    dump = gzip.decompress((release / sample.DUMP).read_bytes())
    run_script(url, dump + b"SET search_path = public;" + then.encode())


def rows(url, query):
    with psycopg.connect(url) as connection:
        return set(connection.execute(query))
