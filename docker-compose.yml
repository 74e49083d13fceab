# The service on :8000, Prometheus on :9090 and Grafana on :3000, all on loopback. Settings: .env.example.
name: grantpath

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # it rotates, and the default driver does not

x-mounted: &mounted
  type: bind
  read_only: true
  bind:
    create_host_path: false

services:
  grantpath:
    <<: *confined
    build:
      context: .
      target: cpu
    ports: ["127.0.0.1:${GRANTPATH_PORT:-8000}:8000"]
    environment:
      GRANTPATH_MODEL: ${GRANTPATH_BUNDLE:+/bundle}
      GRANTPATH_DESKS: ${GRANTPATH_DESKS_FILE:+/desks}
      GRANTPATH_ARCHIVE: ${GRANTPATH_ARCHIVE_FOLDER:+/archive}
      # Set one of the two. Both together name no file, and the service refuses to start.
      GRANTPATH_API_KEYS_FILE: ${GRANTPATH_KEY_FOLDER:+/keys/keys}${GRANTPATH_KEY_FILE:+/run/secrets/grantpath_key}
      GRANTPATH_API_KEYS:
      GRANTPATH_METRICS_PORT: 8001 # for Prometheus, which so needs no key; it is not published
      GRANTPATH_WORKERS:
      GRANTPATH_THREADS:
      GRANTPATH_MAX_QUEUE:
      GRANTPATH_MAX_WAIT:
      GRANTPATH_FLAG_RATE:
      GRANTPATH_FLAG_RECALL:
      GRANTPATH_ACCESS_LOG:
    secrets: [grantpath_key]
    volumes:
      - <<: *mounted
        source: ${GRANTPATH_BUNDLE:-./deploy/unset}
        target: /bundle
      - <<: *mounted
        source: ${GRANTPATH_DESKS_FILE:-./deploy/unset/key}
        target: /desks
      - <<: *mounted
        source: ${GRANTPATH_ARCHIVE_FOLDER:-./deploy/unset}
        target: /archive
      # A folder, since the mount of one file goes on showing it after an editor has replaced it.
      - <<: *mounted
        source: ${GRANTPATH_KEY_FOLDER:-./deploy/unset}
        target: /keys
    tmpfs: [/tmp] # the workers' counters
    stop_grace_period: 620s # accepted requests get up to ten minutes

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.13.3
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=400d # a call can be compared with last year's
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    <<: *confined
    image: grafana/grafana:12.4.13
    ports: ["127.0.0.1:3000:3000"]
    environment:
      # There is no account, and so no password: whoever reaches the port is a viewer.
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/grantpath.json
      # Everything that would call out.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"
    volumes:
      - ./deploy/grafana/datasource.yml:/etc/grafana/provisioning/datasources/grantpath.yml:ro
      - ./deploy/grafana/provider.yml:/etc/grafana/provisioning/dashboards/grantpath.yml:ro
      - ./deploy/grafana/dashboard.json:/etc/grafana/dashboards/grantpath.json:ro
      - grafana:/var/lib/grafana
    tmpfs: [/tmp]
    depends_on: [prometheus]

secrets:
  grantpath_key:
    file: ${GRANTPATH_KEY_FILE:-./deploy/unset/key}

volumes:
  prometheus:
  grafana:
