apiVersion: 1
datasources:
  - name: Transom's Prometheus
    uid: transom-prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    jsonData:
      timeInterval: 15s
