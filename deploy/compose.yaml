# See docs/deployment.md. Put a proxy that terminates HTTPS in front of 127.0.0.1:8000.
name: recsite

x-site: &site
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  environment:
    RECSITE_URL: ${RECSITE_URL:?Set it in deploy/.env to the public address}
    RECSITE_SECRET_KEY: ${RECSITE_SECRET_KEY:?Set it in deploy/.env; openssl rand -hex 32}
    DATABASE_URL: postgres://recsite:${POSTGRES_PASSWORD:?Set it in deploy/.env}@postgres/recsite
    REDIS_URL: redis://redis
    EMAIL_URL: ${EMAIL_URL:-}
    RECSITE_FROM_EMAIL: ${RECSITE_FROM_EMAIL:-}
    RECSITE_PROXY_COUNT: ${RECSITE_PROXY_COUNT:-}
    RECSITE_ENGINE: ${RECSITE_ENGINE:-}
    RECSITE_LOG_LEVEL: ${RECSITE_LOG_LEVEL:-INFO}
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_started }

services:
  web:
    <<: *site
    command: start web --host 0.0.0.0 --processes 2
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
  worker:
    <<: *site
    command: start worker --processes 2
  beat:
    <<: *site
    command: start beat
  migrate:
    <<: *site
    command: migrate
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: recsite
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username recsite
      interval: 3s
      retries: 20
  redis:
    image: redis:7
    restart: unless-stopped
    command: redis-server --save "" # it holds only prompts and counters

volumes:
  postgres:
