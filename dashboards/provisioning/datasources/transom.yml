# Leave this file out if Grafana has your Prometheus already: each dashboard asks which to use.
apiVersion: 1
datasources:
  - name: Transom's Prometheus
    uid: transom-prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    jsonData:
      # The scrape interval, from which Grafana works out $__rate_interval.
      timeInterval: 15s
