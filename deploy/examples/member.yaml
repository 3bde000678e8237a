# A member's copy, in which someone has changed the level.
apiVersion: v1
kind: ConfigMap
metadata:
  name: app
  namespace: shop
  annotations:
    holdfast.dev/retain: "true"
data:
  level: debug
  pool: "10"
