apiVersion: v1
kind: ConfigMap
metadata:
  name: app
data:
  level: warn
  local.cache: large
  local.zone: east
