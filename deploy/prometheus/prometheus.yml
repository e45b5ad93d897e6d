# For the Compose file. The alerts and dashboards need the labels `job="picas"` and `component`.
global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: picas
    # Docker's DNS gives an address for each of a service's containers.
    dns_sd_configs:
      - names: [lobby, match, presence]
        type: A
        port: 9464
        refresh_interval: 10s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: component
