apiVersion: 1
providers:
  - name: metaphorist
    type: file
    allowUiUpdates: false
    options:
      path: /etc/grafana/dashboards
