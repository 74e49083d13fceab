apiVersion: 1
providers:
  - name: Grantpath
    type: file
    options:
      path: /etc/grafana/dashboards
