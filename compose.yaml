# The service, Prometheus and Grafana, reachable from this machine only. See docs/deployment.md.
name: metaphorist

x-common: &common
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # it rotates, which the default does not

services:
  metaphorist:
    <<: *common
    build:
      context: .
      dockerfile: docker/Dockerfile
      target: cpu
      args:
        STANZA: ${STANZA:-false}
    ports: ["127.0.0.1:${METAPHORIST_PORT:-8000}:8000"]
    environment: # each comes from the shell or from .env, if it is set there
      - METAPHORIST_API_KEY
      - METAPHORIST_CLIENT_TIMEOUT_S
      - METAPHORIST_CORS_ORIGIN
      - METAPHORIST_DEFAULT_MODEL
      - METAPHORIST_DEVICE
      - METAPHORIST_LOG_LEVEL
      - METAPHORIST_MAX_BODY_BYTES
      - METAPHORIST_MAX_DOCUMENTS
      - METAPHORIST_MAX_FILE_BYTES
      - METAPHORIST_MAX_SENTENCE_TOKENS
      - METAPHORIST_MIN_BYTES_PER_S
      - METAPHORIST_MODEL
      - METAPHORIST_PARSER
      - METAPHORIST_QUEUE_BYTES
      - METAPHORIST_READ_TIMEOUT_S
      - METAPHORIST_READERS
      - METAPHORIST_SHUTDOWN_TIMEOUT_S
      - METAPHORIST_THREADS
      - METAPHORIST_WORKERS
      - METAPHORIST_DOMAINS
    init: true
    mem_limit: ${MEMORY_LIMIT:-4g}
    memswap_limit: ${MEMORY_LIMIT:-4g} # the same, for no swap
    read_only: true
    tmpfs: ["/tmp:size=16m"]
    stop_grace_period: 610s # above the shutdown timeout; an idle service stops at once

  prometheus:
    <<: *common
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - ./docker/prometheus:/etc/prometheus:ro,z
      - prometheus-data:/prometheus

  grafana:
    <<: *common
    image: grafana/grafana:12.3.1
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    depends_on: [prometheus]
    volumes:
      - ./docker/grafana/provisioning:/etc/grafana/provisioning:ro,z
      - ./docker/grafana/dashboards:/etc/grafana/dashboards:ro,z
    environment:
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/metaphorist.json
      # Everyone may look, and there is no account to log in to.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_SNAPSHOTS_ENABLED: "false"
      # No calls to the internet.
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"

volumes:
  prometheus-data:
