apiVersion: v1
kind: Namespace
metadata:
  name: grandstand
  labels:
    stage: system
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# The bundled system has no authentication, so nothing outside the namespace may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: own-namespace-only
  labels: { stage: system }
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
