# Tillbook on one host, behind a TLS proxy of yours such as deploy/nginx.conf. See docs/deploying.md.
#
#   deploy/make-secrets
#   echo TILLBOOK_URL=https://pay.example.com >.env
#   docker compose up --build --detach
name: tillbook

x-settings: &settings
  TILLBOOK_URL: ${TILLBOOK_URL:?put the public https address in .env}
  DATABASE_URL_FILE: /run/secrets/app_database_url
  REDIS_URL_FILE: /run/secrets/redis_url
  TILLBOOK_SECRET_KEY_FILE: /run/secrets/secret_key
  TILLBOOK_ENCRYPTION_KEYS_FILE: /run/secrets/encryption_keys
  TILLBOOK_LEDGER_KEY_FILE: /run/secrets/ledger_key
  TILLBOOK_METRICS_TOKEN_FILE: /run/secrets/metrics_token

x-logging: &logging
  driver: local # Unlike the default, it rotates.

x-tillbook: &tillbook
  build: .
  env_file: [{ path: .env, required: false }]
  environment: *settings
  secrets: [app_database_url, redis_url, secret_key, encryption_keys, ledger_key, metrics_token]
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_started }
  restart: unless-stopped
  init: true
  stop_grace_period: 40s # A provider's call may take 25 seconds, and its answer is then recorded.
  read_only: true
  volumes: [/tmp] # On disk, since an uploaded report of up to 1 GB passes through it.
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: *logging

services:
  web:
    <<: *tillbook
    command: [run, web, --host=0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      timeout: 15s
      start_period: 30s

  worker-calls:
    <<: *tillbook
    command: [run, worker-calls]

  worker-background:
    <<: *tillbook
    command: [run, worker-background]

  beat:
    <<: *tillbook
    command: [run, beat]

  # The only one that is given the owner's login.
  migrate:
    <<: *tillbook
    command: [migrate, --no-input]
    environment:
      <<: *settings
      DATABASE_URL_FILE: /run/secrets/owner_database_url
      TILLBOOK_APP_ROLE: tillbook_app
    secrets: [owner_database_url, redis_url, secret_key, encryption_keys, ledger_key, metrics_token]
    depends_on:
      postgres: { condition: service_healthy }
    restart: "no"

  postgres:
    image: postgres:17
    command: [postgres, --max_connections=200, --shared_buffers=512MB, --max_wal_size=4GB, --jit=off]
    environment:
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres_password
      POSTGRES_INITDB_ARGS: --data-checksums
      OWNER_PASSWORD_FILE: /run/secrets/owner_password
      APP_PASSWORD_FILE: /run/secrets/app_password
    secrets: [postgres_password, owner_password, app_password]
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./deploy/roles.sql:/docker-entrypoint-initdb.d/roles.sql:ro
    healthcheck:
      # Over TCP, which the image opens only after it has run roles.sql.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 5s
      start_period: 3m
    restart: unless-stopped
    stop_grace_period: 60s
    shm_size: 1g
    logging: *logging

  redis:
    image: valkey/valkey:8
    command: [valkey-server, /run/secrets/redis_conf]
    secrets: [redis_conf]
    restart: unless-stopped
    logging: *logging

volumes:
  postgres:

secrets:
  app_database_url: { file: deploy/secrets/app_database_url }
  app_password: { file: deploy/secrets/app_password }
  encryption_keys: { file: deploy/secrets/encryption_keys }
  ledger_key: { file: deploy/secrets/ledger_key }
  metrics_token: { file: deploy/secrets/metrics_token }
  owner_database_url: { file: deploy/secrets/owner_database_url }
  owner_password: { file: deploy/secrets/owner_password }
  postgres_password: { file: deploy/secrets/postgres_password }
  redis_conf: { file: deploy/secrets/redis_conf }
  redis_url: { file: deploy/secrets/redis_url }
  secret_key: { file: deploy/secrets/secret_key }
