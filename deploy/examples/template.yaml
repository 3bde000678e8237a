# The template on Karmada, after its pool went from 10 to 20.
apiVersion: v1
kind: ConfigMap
metadata:
  name: app
  namespace: shop
  annotations:
    holdfast.dev/retain: "true"
data:
  level: info
  pool: "20"
