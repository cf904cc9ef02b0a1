# The only writer of the log, so there is never more than one.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: grandstand-engine
  labels: { stage: system }
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: grandstand-engine }
  template:
    metadata:
      labels: { app: grandstand-engine }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: engine
          image: grandstand
          args: [serve, engine, --nats, "nats://stack-nats:4222", --host, 0.0.0.0, --port, "8080"]
          readinessProbe:
            httpGet: { path: /health, port: 8080 }
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata:
  name: grandstand-engine
  labels: { stage: system }
spec:
  selector: { app: grandstand-engine }
  ports:
    - { name: http, port: 8080 }
