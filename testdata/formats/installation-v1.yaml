# The default script "deleted" has been delivered, and a user has deleted it since.
apiVersion: v1
kind: ConfigMap
metadata:
  name: holdfast-installation
  namespace: kube-public
  labels:
    app.kubernetes.io/managed-by: holdfast
  annotations:
    holdfast.dev/format: "1"
data:
  default-scripts: deleted
  other-hooks: "false"
