# The template as it was before.
apiVersion: v1
kind: ConfigMap
metadata:
  name: app
  namespace: shop
  annotations:
    holdfast.dev/retain: "true"
data:
  level: info
  pool: "10"
