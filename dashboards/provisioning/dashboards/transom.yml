apiVersion: 1
providers:
  - name: transom
    folder: Transom
    type: file
    options:
      # Where the files of dashboards/grafana are.
      path: /var/lib/grafana/dashboards/transom
