global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: grantpath
    static_configs:
      - targets: ["grantpath:8001"] # the service's --metrics-port, which takes no key
        # For a GPU host that runs with --device auto, add:
        # labels: {expected_device: cuda}
