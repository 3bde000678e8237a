apiVersion: v1
kind: ConfigMap
metadata:
  name: app
data:
  level: debug
  local.cache: large
  local.zone: east
