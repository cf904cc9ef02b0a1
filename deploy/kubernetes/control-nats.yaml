# Carries the plan and the tallies. It is apart from the stack's NATS, so that breaking that one loses no agent.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: control-nats
  labels: { stage: system }
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: control-nats }
  template:
    metadata:
      labels: { app: control-nats }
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
          args:
            - --auth=$(GRANDSTAND_NATS_TOKEN)
            - --tls
            - --tlscert=/etc/control-nats/tls.crt
            - --tlskey=/etc/control-nats/tls.key
          env:
            - name: GRANDSTAND_NATS_TOKEN
              valueFrom:
                secretKeyRef: { name: control-nats, key: token }
          volumeMounts:
            - { name: control-nats, mountPath: /etc/control-nats, readOnly: true }
          readinessProbe:
            tcpSocket: { port: 4222 }
          resources:
            requests: { cpu: "2", memory: 1Gi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
      volumes:
        - name: control-nats
          secret:
            secretName: control-nats
            items:
              - { key: tls.crt, path: tls.crt }
              - { key: tls.key, path: tls.key }
---
apiVersion: v1
kind: Service
metadata:
  name: control-nats
  labels: { stage: system }
spec:
  selector: { app: control-nats }
  ports:
    - { name: nats, port: 4222 }
