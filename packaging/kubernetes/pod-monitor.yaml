# Has the Prometheus Operator scrape the pods of sidecar.yaml, in this namespace. Add the labels
# that your Prometheus's podMonitorSelector asks for, such as `release`.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: tare
spec:
  selector:
    matchLabels: {tare-exporter: "true"}
  podMetricsEndpoints:
    - port: tare-metrics
