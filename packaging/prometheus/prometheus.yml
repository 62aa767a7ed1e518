# Scrapes the tare serve of this machine. Use it as it is, or copy the job into your own file.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: tare
    static_configs:
      - targets: ["127.0.0.1:19464"]
