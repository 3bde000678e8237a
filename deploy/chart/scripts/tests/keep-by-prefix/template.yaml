apiVersion: v1
kind: ConfigMap
metadata:
  name: app
data:
  level: warn
  local.cache: small
  local.proxy: proxy.example.com
