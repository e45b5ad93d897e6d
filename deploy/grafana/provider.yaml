apiVersion: 1
providers:
  - name: Picas
    type: file
    options: { path: /etc/grafana/dashboards }
