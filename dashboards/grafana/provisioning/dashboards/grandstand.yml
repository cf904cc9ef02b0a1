apiVersion: 1
providers:
  - name: grandstand
    folder: Grandstand
    type: file
    options:
      path: /etc/grafana/dashboards
