global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: transom
    authorization:
      credentials_file: /tokens/prometheus.token
    static_configs:
      - targets: ["control-plane:7070"]
  # The alerts take any job whose name starts with "transom" for a control plane.
  - job_name: gateway
    static_configs:
      - targets: ["gateway:7171"]
