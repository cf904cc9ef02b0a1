apiVersion: batch/v1
kind: Job
metadata:
  name: controller
  labels: { stage: run }
spec:
  # Its exit code is the verdict, and no reason to try again.
  backoffLimit: 0
  activeDeadlineSeconds: 3600
  template:
    metadata:
      labels: { app: controller }
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: controller
          image: grandstand
          args:
            - run
            - four-million
            - --agents=100
            - --agents-wait=15m
            - --nats=tls://control-nats:4222
            - --out=/results
            - --metrics-host=0.0.0.0
            - --metrics-port=9464
          env:
            - { name: ENGINE_HOST, value: grandstand-engine }
            - { name: GATEWAY_HOST, value: grandstand-gateways }
            - name: GRANDSTAND_NATS_TOKEN
              valueFrom:
                secretKeyRef: { name: control-nats, key: token }
            - { name: GRANDSTAND_NATS_CA, value: /etc/control-nats/ca.crt }
          ports:
            - { name: metrics, containerPort: 9464 }
          volumeMounts:
            - { name: control-nats, mountPath: /etc/control-nats, readOnly: true }
            - { name: results, mountPath: /results }
          resources:
            requests: { cpu: "2", memory: 4Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
      volumes:
        - name: control-nats
          secret:
            secretName: control-nats
            items:
              - { key: ca.crt, path: ca.crt }
        - name: results
          persistentVolumeClaim: { claimName: results }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: results
  labels: { stage: system }
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 1Gi }
