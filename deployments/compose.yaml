# PostgreSQL, a Prefect server and two workers on one host. In this folder, with your fleet in fleet.yaml:
#   export POSTGRES_PASSWORD=... PREFECT_AUTH=admin:... ANTHROPIC_API_KEY=... GIT_TOKEN=...
#   docker compose up --detach --build
#   docker compose run --rm deploy      # again after each change to the fleet
#   docker compose exec worker specloop sql 'FROM regressions'
name: specloop

x-specloop: &specloop
  image: specloop
  build: {context: .., dockerfile: deployments/Dockerfile}

x-client: &client
  PREFECT_API_URL: http://server:4200/api
  PREFECT_API_AUTH_STRING: ${PREFECT_AUTH:?set it to user:password}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it, to letters and digits}
    volumes: [postgres:/var/lib/postgresql/data]
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, prefect]
      interval: 5s
      retries: 20

  server:
    <<: *specloop
    restart: unless-stopped
    command: [prefect, server, start, --host, 0.0.0.0]
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://prefect:${POSTGRES_PASSWORD}@postgres/prefect
      PREFECT_SERVER_API_AUTH_STRING: ${PREFECT_AUTH}
      PREFECT_SERVER_UI_API_URL: /api
      # Leases kept in memory are lost in a restart, and what they held stays taken.
      PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE: prefect.server.concurrency.lease_storage.filesystem
      PREFECT_HOME: /var/lib/specloop/prefect
    volumes: [server:/var/lib/specloop]
    ports: ["127.0.0.1:${PREFECT_PORT:-4200}:4200"]
    networks: [database, default]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]
      interval: 5s
      start_period: 3m

  deploy:
    <<: *specloop
    command: [specloop, deploy, /etc/specloop/fleet.yaml]
    environment:
      <<: *client
      SPECLOOP_WEBHOOK:
    volumes:
      - home:/var/lib/specloop
      - ./fleet.yaml:/etc/specloop/fleet.yaml:ro
    depends_on:
      server: {condition: service_healthy}

  worker:
    <<: *specloop
    restart: unless-stopped
    deploy: {replicas: 2}
    environment:
      <<: *client
      PREFECT_UI_URL: http://127.0.0.1:${PREFECT_PORT:-4200}
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
      SPECLOOP_API_KEY:
      GIT_TOKEN:
    volumes: [home:/var/lib/specloop]
    depends_on:
      deploy: {condition: service_completed_successfully}

networks:
  database: {internal: true}

volumes:
  postgres:
  server:
  home:
