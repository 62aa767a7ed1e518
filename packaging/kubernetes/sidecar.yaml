# An instrumented application with tare serve beside it. Replace the two images; the
# sidecar's needs only the tare package. Kubernetes 1.29 or later.
# To have it scraped, apply pod-monitor.yaml, or add the job of ../prometheus/kubernetes.yml.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app, tare-exporter: "true"}
      # Only for a Prometheus that is configured to follow these.
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "19464"
    spec:
      securityContext:
        runAsNonRoot: true
        fsGroup: 2000 # both containers join this group
      volumes:
        - name: tare
          emptyDir: {medium: Memory, sizeLimit: 256Mi}
      # A restartable init container starts before the application and stops after it.
      initContainers:
        - name: tare
          image: example.com/tare:1.1.0
          restartPolicy: Always
          command: [tare, serve, --listen, "0.0.0.0:19464"]
          env:
            # A folder within the volume: the sticky bit of a tmpfs root would keep the
            # exporter from removing another user's segments.
            - {name: TARE_DIR, value: /run/tare/segments}
            - {name: TARE_GROUP, value: "2000"}
          volumeMounts:
            - {name: tare, mountPath: /run/tare}
          ports:
            - {name: tare-metrics, containerPort: 19464}
          startupProbe:
            httpGet: {path: /healthz, port: tare-metrics}
            periodSeconds: 1
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: tare-metrics}
            timeoutSeconds: 10
          securityContext:
            runAsUser: 1001
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      containers:
        - name: app
          image: example.com/app:1.0.0
          env:
            - {name: TARE_DIR, value: /run/tare/segments}
            - {name: TARE_GROUP, value: "2000"}
          volumeMounts:
            - {name: tare, mountPath: /run/tare}
          securityContext:
            runAsUser: 1000
