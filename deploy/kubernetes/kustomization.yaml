# Apply "stage=system" first, and "stage=run" once that is ready. docs/guides/kubernetes.md has the commands and the arithmetic.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: grandstand
images:
  - name: grandstand
    # Where you pushed the image.
    newName: registry.example.com/grandstand
    newTag: 0.1.0
resources:
  - namespace.yaml
  - control-nats.yaml
  - stack-nats.yaml
  - engine.yaml
  - gateways.yaml
  - agents.yaml
  - controller.yaml
