apiVersion: v1
kind: ConfigMap
metadata:
  name: raised
data:
  max-connections: "100"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: lowered
data:
  max-connections: "5"
