global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # One job for each deployment. The alerts expect its name to start with "transom".
  - job_name: transom
    authorization:
      # Beside this file. It holds a viewer's token.
      credentials_file: transom.token
    static_configs:
      # List every replica, and never their load balancer: each process counts for itself.
      - targets: ["127.0.0.1:7070"]
