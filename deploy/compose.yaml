# A whole deployment on one machine. docs/guides/production.md says how to start it.
# Every port is on loopback, because these servers speak plain HTTP.
name: transom

x-transom: &transom
  image: transom:local
  pull_policy: never
  restart: unless-stopped

x-admin-token: &admin-token ${TRANSOM_ADMIN_TOKEN:?set it in deploy/.env}

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: transom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
      SESSIONS_PASSWORD: ${SESSIONS_PASSWORD:?set it in deploy/.env}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, transom]
      interval: 2s
      retries: 30
    volumes:
      - ./sessions-database.sql:/docker-entrypoint-initdb.d/sessions.sql:ro
      - postgres:/var/lib/postgresql/data

  control-plane:
    <<: *transom
    pull_policy: build
    build: { context: .., dockerfile: deploy/Dockerfile }
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      TRANSOM_DATABASE: postgres://transom:${POSTGRES_PASSWORD}@postgres/transom
      TRANSOM_ADMIN_TOKEN: *admin-token
      TRANSOM_PUBLIC_URL: ${TRANSOM_PUBLIC_URL:-http://127.0.0.1:7070}
      TRANSOM_WEBHOOK: ${TRANSOM_WEBHOOK:-}
    ports: ["127.0.0.1:7070:7070"]

  tokens:
    <<: *transom
    restart: "no"
    depends_on: [control-plane]
    entrypoint: [sh, /make-tokens.sh]
    environment:
      TRANSOM_URL: http://control-plane:7070
      TRANSOM_ADMIN_TOKEN: *admin-token
    volumes: ["./make-tokens.sh:/make-tokens.sh:ro", "tokens:/var/lib/transom"]

  gateway:
    <<: *transom
    command: [gateway, --listen, "0.0.0.0:7171", --log-format, json]
    depends_on:
      tokens: { condition: service_completed_successfully }
    environment:
      TRANSOM_URL: http://control-plane:7070
      TRANSOM_STORE: postgres://sessions:${SESSIONS_PASSWORD}@postgres/sessions
      OPENAI_BASE_URL: ${GATEWAY_OPENAI_URL:-https://api.openai.com/v1}
      ANTHROPIC_BASE_URL: ${GATEWAY_ANTHROPIC_URL:-https://api.anthropic.com}
      TRANSOM_GATEWAY_TOKEN: ${TRANSOM_GATEWAY_TOKEN:?set it in deploy/.env}
    ports: ["127.0.0.1:7171:7171"]
    # Replies that are under way get 25 seconds.
    stop_grace_period: 30s
    volumes: ["tokens:/var/lib/transom"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    depends_on:
      tokens: { condition: service_completed_successfully }
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../dashboards/prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - tokens:/tokens:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in deploy/.env}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana-datasource.yml:/etc/grafana/provisioning/datasources/transom.yml:ro
      - ../dashboards/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../dashboards/grafana:/var/lib/grafana/dashboards/transom:ro
      - grafana:/var/lib/grafana

volumes:
  grafana:
  postgres:
  prometheus:
  tokens:
