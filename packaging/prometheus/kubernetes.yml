# Scrapes each pod with a port named tare-metrics, as in ../kubernetes/sidecar.yaml. Copy the job
# into the file of a Prometheus whose service account may get, list and watch pods.
scrape_configs:
  - job_name: tare
    kubernetes_sd_configs:
      - role: pod
    # The sidecar is an init container, so add no rule that drops those.
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_port_name]
        regex: tare-metrics
        action: keep
      - source_labels: [__meta_kubernetes_pod_phase]
        regex: Succeeded|Failed
        action: drop
      - source_labels: [__meta_kubernetes_namespace]
        target_label: namespace
      - source_labels: [__meta_kubernetes_pod_name]
        target_label: pod
