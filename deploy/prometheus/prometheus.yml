global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: grantpath
    authorization:
      credentials_file: /run/secrets/grantpath_key # empty while the service has no keys
    static_configs:
      - targets: ["grantpath:8000"]
        # For a GPU host that runs with --device auto, add:
        # labels: {expected_device: cuda}
