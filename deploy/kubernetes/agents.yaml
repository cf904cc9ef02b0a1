# 40,000 viewers each, on two workers.
apiVersion: batch/v1
kind: Job
metadata:
  name: agents
  labels: { stage: run }
spec:
  completionMode: Indexed
  completions: 100
  parallelism: 100
  # A new agent cannot join a run that has begun, and one that fails must not take the others with it.
  backoffLimitPerIndex: 0
  activeDeadlineSeconds: 3600
  template:
    metadata:
      labels: { app: agents }
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      # On a gateway's node an agent would take its cores, and skip the network.
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: { app: grandstand-gateways }
      containers:
        - name: agent
          image: grandstand
          args:
            - agent
            - --nats=tls://control-nats:4222
            - --name=agent-$(INDEX)
            - --once
            # Longer than the controller's --agents-wait, so that the first agent is still there when the last comes.
            - --wait=20m
          env:
            - name: INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
            - name: GRANDSTAND_NATS_TOKEN
              valueFrom:
                secretKeyRef: { name: control-nats, key: token }
            - { name: GRANDSTAND_NATS_CA, value: /etc/control-nats/ca.crt }
          volumeMounts:
            - { name: control-nats, mountPath: /etc/control-nats, readOnly: true }
          # The CPU limit is what the agent offers. Without one it would offer the whole node.
          resources:
            requests: { cpu: "4", memory: 2Gi }
            limits: { cpu: "4", memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
      volumes:
        - name: control-nats
          secret:
            secretName: control-nats
            items:
              - { key: ca.crt, path: ca.crt }
