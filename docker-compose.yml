# A team's server. docs/operations.md says how to make the .env file that it needs.
name: agentweb

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: { max-size: 20m, max-file: "5" }

x-agentweb: &agentweb
  <<: *confined
  build: .
  init: true
  # A worker stops the automation server on each device before it ends.
  stop_grace_period: 30s
  healthcheck:
    test: [CMD, agentweb, ready]
    interval: 10s
    timeout: 8s
    start_period: 120s
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-settings: &settings
  DATABASE_URL: postgres://agentweb:${POSTGRES_PASSWORD:?Set it in .env}@postgres:5432/agentweb
  REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis:6379/0
  AGENTWEB_SECRET_KEY: ${AGENTWEB_SECRET_KEY:?Set it in .env}
  AGENTWEB_PUBLIC_URL: ${AGENTWEB_PUBLIC_URL:-http://localhost:${WEB_PORT:-8642}}
  # These are passed on only if they are set.
  AGENTWEB_KEEP_DAYS:
  AGENTWEB_KEEP_MB:
  AGENTWEB_AUDIT_DAYS:
  AGENTWEB_SCRIPT_HOSTS:
  AGENTWEB_HOST_PORTS:
  AGENTWEB_S3_BUCKET:
  AWS_ENDPOINT_URL:
  AWS_DEFAULT_REGION:
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:

services:
  postgres:
    <<: *confined
    image: postgres:17-bookworm
    user: postgres
    environment:
      POSTGRES_USER: agentweb
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
      # The image would trust connections from inside the container.
      POSTGRES_INITDB_ARGS: --auth=scram-sha-256
    ports: ["${SERVICES_ADDRESS:-127.0.0.1}:${POSTGRES_PORT:-5432}:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, agentweb]
      interval: 5s
      start_period: 60s

  redis:
    <<: *confined
    image: redis:7-bookworm
    user: redis
    # Nothing in it outlasts a command's deadline, so it saves nothing.
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?Set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env}
    ports: ["${SERVICES_ADDRESS:-127.0.0.1}:${REDIS_PORT:-6379}:6379"]
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s

  web:
    <<: *agentweb
    command: [agentweb, serve, --host, 0.0.0.0, --port, "8642", --no-browser]
    environment: *settings
    ports: ["${WEB_ADDRESS:-127.0.0.1}:${WEB_PORT:-8642}:8642"]

  # The phones on this host. adb has no password, so it stays on loopback and the worker joins it there.
  worker:
    <<: *agentweb
    command: [agentweb, worker, --name, "${WORKER_NAME:-host}"]
    network_mode: host
    # Under the name localhost, a worker would start an adb server of its own when the host's is down.
    extra_hosts: ["adb-host:127.0.0.1"]
    environment:
      <<: *settings
      DATABASE_URL: postgres://agentweb:${POSTGRES_PASSWORD:?}@${SERVICES_ADDRESS:-127.0.0.1}:${POSTGRES_PORT:-5432}/agentweb
      REDIS_URL: redis://:${REDIS_PASSWORD:?}@${SERVICES_ADDRESS:-127.0.0.1}:${REDIS_PORT:-6379}/0
      ANDROID_ADB_SERVER_HOST: adb-host
      ANDROID_ADB_SERVER_PORT: ${ANDROID_ADB_SERVER_PORT:-5037}
    volumes: ["worker:/var/lib/agentweb"]

  # A virtual phone, behind an adb server inside the container.
  demo:
    <<: *agentweb
    profiles: [demo]
    command: [agentweb, worker, --name, demo, --demo]
    environment: *settings
    volumes: ["demo:/var/lib/agentweb"]

volumes:
  postgres:
  worker:
  demo:
