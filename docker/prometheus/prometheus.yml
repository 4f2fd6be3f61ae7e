global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: metaphorist
    static_configs:
      - targets: ["metaphorist:8000"]
