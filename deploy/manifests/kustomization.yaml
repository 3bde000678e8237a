apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - holdfast.yaml
images:
  - name: holdfast
    newName: holdfast # where you pushed the image
    newTag: latest
