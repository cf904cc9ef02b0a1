# Holds the engine's log, and carries each event to the gateways.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: stack-nats
  labels: { stage: system }
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: stack-nats }
  template:
    metadata:
      labels: { app: stack-nats }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: nats
          image: nats:2.15
          args: [--jetstream, --store_dir, /data]
          readinessProbe:
            tcpSocket: { port: 4222 }
          volumeMounts:
            - { name: data, mountPath: /data }
          resources:
            requests: { cpu: "2", memory: 1Gi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
      volumes:
        - { name: data, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: stack-nats
  labels: { stage: system }
spec:
  selector: { app: stack-nats }
  ports:
    - { name: nats, port: 4222 }
