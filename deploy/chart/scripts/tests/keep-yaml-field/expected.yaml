apiVersion: v1
kind: ConfigMap
metadata:
  name: app
data:
  application.yaml: |
    port: 8081
    logging:
      level: debug
