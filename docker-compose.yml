# One machine:    docker compose up
# Many replicas:  docker compose --profile cluster up proxy      (see docs/deployment.md)
name: anylight

x-anylight: &anylight
  build:
    context: .
    dockerfile: docker/Dockerfile
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-access: &access
  ANYLIGHT_API_KEY: ${ANYLIGHT_API_KEY:-}
  ANYLIGHT_SEARCH_KEY: ${ANYLIGHT_SEARCH_KEY:-}
  ANYLIGHT_SEARCH_RATE: ${ANYLIGHT_SEARCH_RATE:-}
  ANYLIGHT_ALLOWED_ORIGINS: ${ANYLIGHT_ALLOWED_ORIGINS:-}

services:
  anylight:
    <<: *anylight
    environment: *access
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]

  postgres:
    profiles: [cluster]
    image: pgvector/pgvector:0.8.4-pg17
    restart: unless-stopped
    shm_size: 1gb
    command: [postgres, -c, shared_buffers=1GB, -c, max_connections=400]
    environment:
      POSTGRES_USER: anylight
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=anylight]
      interval: 5s
      retries: 20

  replica:
    <<: *anylight
    profiles: [cluster]
    environment:
      <<: *access
      ANYLIGHT_DATABASE_URL: postgresql://anylight@postgres/anylight
      PGPASSWORD: ${POSTGRES_PASSWORD:-}
    deploy:
      replicas: 2
    depends_on:
      postgres:
        condition: service_healthy

  proxy:
    profiles: [cluster]
    image: caddy:2-alpine
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./docker/Caddyfile:/etc/caddy/Caddyfile:ro"]
    depends_on:
      replica:
        condition: service_healthy

volumes:
  data:
  postgres:
