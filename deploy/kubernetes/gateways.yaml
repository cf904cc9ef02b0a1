# 40,000 viewers each. A gateway uses one core, and the kernel needs the other for its sockets.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: grandstand-gateways
  labels: { stage: system }
spec:
  replicas: 100
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: grandstand-gateways }
  template:
    metadata:
      labels: { app: grandstand-gateways }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: gateway
          image: grandstand
          args: [serve, gateway, --nats, "nats://stack-nats:4222", --host, 0.0.0.0, --port, "8081"]
          readinessProbe:
            httpGet: { path: /health, port: 8081 }
            timeoutSeconds: 5
          resources:
            requests: { cpu: "2", memory: 2Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
---
apiVersion: v1
kind: Service
metadata:
  name: grandstand-gateways
  labels: { stage: system }
spec:
  selector: { app: grandstand-gateways }
  ports:
    # An agent has one range of source ports for each of these, and puts 10,000 viewers on each.
    - { name: http-1, port: 8081, targetPort: 8081 }
    - { name: http-2, port: 8082, targetPort: 8081 }
    - { name: http-3, port: 8083, targetPort: 8081 }
    - { name: http-4, port: 8084, targetPort: 8081 }
