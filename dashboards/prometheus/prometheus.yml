global:
  # Runs are short. Grafana's data source states the same interval.
  scrape_interval: 2s
  evaluation_interval: 2s

rule_files:
  - alerts.yml

scrape_configs:
  # Each target's own labels make its job grandstand-run, grandstand-engine or grandstand-gateway.
  - job_name: grandstand
    file_sd_configs:
      # Relative to this file. Grandstand writes to ~/.local/state/grandstand/targets.
      - files: [targets/*.json]
        # For mounts that pass on no news of a changed file.
        refresh_interval: 5s
