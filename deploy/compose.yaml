# A whole cluster on one machine, with its monitoring. The secrets come from a .env beside this
# file: docs/operations.md says how to make it.
name: picas

x-picas: &picas
  image: picas
  # Every service shares the image that `lobby` builds.
  pull_policy: never
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # The drain takes at most 18 s.
  stop_grace_period: 25s
  deploy: { replicas: 2 }

x-settings: &settings
  PICAS_REDIS: redis://:${REDIS_PASSWORD:?see docs/operations.md}@redis:6379

x-public-settings: &public-settings
  <<: *settings
  PICAS_TOKEN_SECRET: ${PICAS_TOKEN_SECRET:?see docs/operations.md}
  # Only nginx, and any TLS proxy in front of it. A wider range would let a client on a private
  # network, or one that Docker forwards from the host, forge X-Forwarded-For.
  PICAS_TRUSTED_PROXIES: ${NETWORK_PREFIX:-172.29.53}.2${TLS_PROXIES:+,${TLS_PROXIES}}
  PICAS_BASE_PATH:
  # Taken from the host's environment if it is set there. It exempts load tests from the limits.
  PICAS_UNLIMITED_FROM:

x-many-files: &many-files
  nofile: { soft: 65536, hard: 65536 }

services:
  proxy:
    image: docker.io/nginxinc/nginx-unprivileged:1.28-alpine
    restart: unless-stopped
    ports: ["${PICAS_PUBLISH:-127.0.0.1:8080}:8080"]
    volumes: ["./nginx.conf:/etc/nginx/nginx.conf:ro"]
    networks:
      default:
        ipv4_address: ${NETWORK_PREFIX:-172.29.53}.2
    ulimits: *many-files
    depends_on: [lobby, presence]

  lobby:
    <<: *picas
    build: { context: .., dockerfile: deploy/Dockerfile, args: [PICAS_COMMIT] }
    command: [lobby]
    environment:
      <<: *public-settings
      PICAS_DATABASE: postgres://picas:${POSTGRES_PASSWORD:?see docs/operations.md}@postgres/picas
    depends_on:
      redis: { condition: service_started }
      postgres: { condition: service_healthy }

  presence:
    <<: *picas
    command: [presence]
    environment: *public-settings
    ulimits: *many-files
    depends_on: [redis]

  match:
    <<: *picas
    command: [match]
    environment: *settings
    # Depending on presence makes this service stop first, so it can store the clocks while the
    # players are still connected.
    depends_on: [redis, presence]

  redis:
    image: docker.io/library/redis:8
    restart: unless-stopped
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?see docs/operations.md}
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
    volumes: ["redis:/data"]

  postgres:
    image: docker.io/library/postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: picas
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/operations.md}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Check over TCP. On the first start, a temporary server initialises the database, and it
      # listens only on a Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=picas]
      interval: 2s
      retries: 30

  prometheus:
    image: docker.io/prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: docker.io/grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?see docs/operations.md}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/players.json
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/picas.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/picas.yaml:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    depends_on: [prometheus]

networks:
  default:
    ipam:
      config:
        # Docker assigns addresses from the upper half only, which leaves nginx's address free.
        - subnet: ${NETWORK_PREFIX:-172.29.53}.0/24
          ip_range: ${NETWORK_PREFIX:-172.29.53}.128/25
          gateway: ${NETWORK_PREFIX:-172.29.53}.1

volumes:
  redis:
  postgres:
  prometheus:
