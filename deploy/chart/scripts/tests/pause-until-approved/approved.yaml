apiVersion: v1
kind: ConfigMap
metadata:
  name: app
  labels:
    example.com/approved: "true"
data:
  level: warn
