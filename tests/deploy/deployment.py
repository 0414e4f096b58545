"""What compose.yaml and deploy/ describe, as plain processes on loopback: only addresses and paths are changed.

The workers and the first web server go through PgBouncer, and the second web server goes straight to PostgreSQL.
nginx stands in front of both. Where either program is missing, the rest runs without it.
"""

import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import uuid
from functools import partial

import psycopg
import yaml

from ops.launcher.accounts import postgres_account
from ops.launcher.children import answers
from ops.launcher.interpreter import CODE_ROOT
from ops.launcher.pid_files import StopOrder
from ops.launcher.ports import LOOPBACK, choose_port
from ops.launcher.postgres_server import PostgresServer
from ops.launcher.programs import postgres_folder
from ops.launcher.redis_server import RedisServer
from ops.launcher.supervisor import Child
from tests.launcher.running import TILLBOOK, environment, eventually, http_session, tillbook

COMPOSE = yaml.safe_load((CODE_ROOT / "compose.yaml").read_text())
DEPLOY = CODE_ROOT / "deploy"
HOST = "pay.example.com"
NGINX, PGBOUNCER = (shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") for name in ("nginx", "pgbouncer"))
# Each process, and the service of compose.yaml that it is one of.
SERVICES = {name: name for name in ("web", "worker-calls", "worker-background", "beat")}
SERVICES |= {"web-direct": "web", "second-beat": "beat"}

OPEN_SHOP = """
from django.core.management import call_command
call_command("create_merchant", "Shop")
call_command("create_account", "Shop", "stripe", sandbox_url="{sandbox_url}")
call_command("create_key", "Shop")
"""


class Deployment:
    def __init__(self, folder, supervisor, sandbox_url):
        self.folder, self.supervisor, self.sandbox_url = folder, supervisor, sandbox_url
        self.secrets = folder / "secrets"
        self.ports = {}
        for name in ("postgres", "redis", "pgbouncer", "web", "web-direct", "http", "https"):
            self.ports[name] = choose_port(taken=self.ports.values())
        self.postgres = PostgresServer(folder / "postgres", self.ports["postgres"], secrets.token_hex(16))

        self._start_storage()
        self.tillbook("migrate", *COMPOSE["services"]["migrate"]["command"])
        if PGBOUNCER:
            self._start_pgbouncer()
        self._launch(SERVICES)
        (self.secrets / "provider_key").write_text("sk_test_deployed\n")
        opened = self.tillbook(
            "web",
            *("shell", "-c", OPEN_SHOP.format(sandbox_url=sandbox_url)),
            PROVIDER_API_KEY_FILE=str(self.secrets / "provider_key"),
        )
        self._api_key = re.search(r"tb_test_\w+", opened)[0]
        if NGINX:
            self._start_nginx()
        supervisor.await_ready()

    def settings(self, service):
        """A service sees only the secrets that compose.yaml mounts for it."""
        described = COMPOSE["services"][service]
        mounted = {f"/run/secrets/{name}": str(self.secrets / name) for name in described["secrets"]}
        given = described["environment"].items()
        return {name: mounted[value] if name.endswith("_FILE") else value for name, value in given} | {
            "TILLBOOK_URL": f"https://{HOST}"
        }

    def tillbook(self, service, *arguments, **settings):
        done = tillbook(*arguments, **self.settings(service) | settings)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def start(self, *names):
        self._launch(names)
        self.supervisor.await_ready()

    def crash_and_restart_postgres(self):
        self.supervisor.crash("postgres", signal.SIGQUIT)
        self.postgres.start(self.supervisor)
        self.supervisor.await_ready()

    def connect(self, role="app"):
        return psycopg.connect((self.secrets / f"{role}_database_url").read_text().strip(), autocommit=True)

    def value(self, query, *parameters):
        with self.connect() as connection:
            return connection.execute(query, parameters).fetchone()[0]

    def log(self, name):
        return (self.folder / "logs" / f"{name}.log").read_text()

    def ask(self, method, path, *, at=None, headers=None, **options):
        """`at` is one of `ports`. Only a request that goes round nginx has to bring the header that nginx adds."""
        at = at or ("https" if NGINX else "web")
        scheme = "https" if at == "https" else "http"
        usual = {"Host": HOST, "Authorization": f"Bearer {self._api_key}", "Idempotency-Key": str(uuid.uuid4())}
        usual |= {"X-Forwarded-Proto": "https"} if at.startswith("web") else {}
        with http_session() as session:
            return session.request(
                method,
                f"{scheme}://{LOOPBACK}:{self.ports[at]}{path}",
                headers=usual | (headers or {}),
                verify=str(self.folder / "fullchain.pem") if at == "https" else True,
                allow_redirects=False,
                **options,
            )

    def pay(self, *, at=None, **details):
        order = {"order_id": uuid.uuid4().hex, "amount": 700, "currency": "EUR", "payment_method": "pm_card_visa"}
        response = self.ask("POST", "/api/v1/payments", at=at, json=order | details)
        assert response.status_code == 201, response.text
        return response.json()

    def once(self, payment, status):
        path = f"/api/v1/payments/{payment['id']}"
        return eventually(lambda: (now := self.ask("GET", path).json()).get("status") == status and now)

    def control(self, method, route, **order):
        with http_session() as session:
            return session.request(method, f"{self.sandbox_url}/_control/{route}", json=order).json()

    def movements(self, payment):
        return [move["kind"] for move in self.control("GET", "movements") if move["payment_id"] == payment["id"]]

    def _launch(self, names):
        for name in names:
            service = SERVICES[name]
            settings, ready_file = self.settings(service), self.folder / f"{name}.ready"
            if PGBOUNCER and name != "web-direct":
                settings |= {"DATABASE_URL_FILE": str(self.secrets / "pooled_url"), "TILLBOOK_PGBOUNCER": "true"}
            if service == "web":
                options = [f"--host={LOOPBACK}", f"--port={self.ports[name]}"]
                is_ready = partial(answers, f"http://{LOOPBACK}:{self.ports[name]}/readyz")
            else:
                ready_file.unlink(missing_ok=True)
                options, is_ready = [f"--ready-file={ready_file}"], ready_file.exists
            command = [*TILLBOOK, *COMPOSE["services"][service]["command"], *options]
            self.supervisor.start(Child(name, command, environment(**settings), is_ready=is_ready))

    def _start_storage(self):
        subprocess.run([DEPLOY / "make-secrets", self.secrets], check=True, capture_output=True)
        redis = RedisServer(self.ports["redis"], (self.secrets / "redis_password").read_text().strip())
        redis.start(self.supervisor)
        self.postgres.start(self.supervisor)
        self.supervisor.await_ready()
        for path in self.secrets.glob("*_url"):
            local = path.read_text().replace("@postgres:5432", f"@{LOOPBACK}:{self.ports['postgres']}")
            path.write_text(local.replace("@redis:6379", f"@{LOOPBACK}:{self.ports['redis']}"))
        psql = [
            postgres_folder(major=None, account=None) / "psql",
            "-X",
            self.postgres.url.rpartition("/")[0] + "/postgres",
        ]
        steps = ["-c", "DROP DATABASE tillbook", "-f", DEPLOY / "roles.sql"]
        subprocess.run([*psql, *steps], env=environment(**self.settings("postgres")), check=True, capture_output=True)

    def _start_pgbouncer(self):
        users, config = self.folder / "userlist.txt", self.folder / "pgbouncer.ini"
        users.write_text(f'"tillbook_app" "{(self.secrets / "app_password").read_text().strip()}"\n')
        changes = {
            "port=5432": f"port={self.ports['postgres']}",
            "listen_port = 6432": f"listen_port = {self.ports['pgbouncer']}",
            "/etc/pgbouncer/userlist.txt": str(users),
        }
        config.write_text(_adapted("pgbouncer.ini", changes))
        direct = (self.secrets / "app_database_url").read_text()
        pooled = direct.replace(f":{self.ports['postgres']}/", f":{self.ports['pgbouncer']}/")
        (self.secrets / "pooled_url").write_text(pooled)
        is_ready, account = partial(_listens, self.ports["pgbouncer"]), postgres_account(self.folder / "postgres")
        self.supervisor.start(Child("pgbouncer", [PGBOUNCER, str(config)], {}, StopOrder.PROVIDER, is_ready, account))
        self.supervisor.await_ready()

    def _start_nginx(self):
        certify = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -keyout privkey.pem -out fullchain.pem -subj /CN=a"
        names = ["-addext", f"subjectAltName=IP:{LOOPBACK}"]
        subprocess.run([*certify.split(), *names], cwd=self.folder, check=True, capture_output=True)
        upstreams = (f"server {LOOPBACK}:{self.ports[name]} fail_timeout=2s;" for name in ("web", "web-direct"))
        changes = {
            "server 127.0.0.1:8000 fail_timeout=2s;": " ".join(upstreams),
            "listen 80;": f"listen {LOOPBACK}:{self.ports['http']};",
            "listen 443 ": f"listen {LOOPBACK}:{self.ports['https']} ",
            "/etc/ssl/tillbook": str(self.folder),
            "/var/log/nginx/tillbook.log": str(self.folder / "logs" / "nginx.log"),
        }
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = "".join(f"{kind}_temp_path {self.folder}/{kind};" for kind in kinds)
        config = self.folder / "nginx.conf"
        config.write_text(
            f"daemon off; pid {self.folder}/nginx.pid; error_log stderr; events {{}}\n"
            f"http {{ {scratch}\n{_adapted('nginx.conf', changes)} }}"
        )
        command = [NGINX, "-e", "stderr", "-c", str(config)]
        self.supervisor.start(Child("nginx", command, {}, is_ready=partial(_listens, self.ports["https"])))


def _adapted(sample, changes):
    text = (DEPLOY / sample).read_text()
    for old, new in changes.items():
        assert old in text, f"deploy/{sample} no longer has {old}"
        text = text.replace(old, new)
    return text


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
