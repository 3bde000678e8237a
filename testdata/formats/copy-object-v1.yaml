# A Deployment with a base and a record of additions, both of version 1. Its template had only replicas: 2.
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    holdfast.dev/added: '{"version":1,"paths":[["spec","minReadySeconds"]]}'
    holdfast.dev/base: v1:AAEAB2NvbnRlbnQbi34HdKCkq0+QKUk
    holdfast.dev/base-text: v1:NVozQr0EoVsAAAABG4t+B3SgpKsAAABCAnsibWV0YWRhdGEiOnsiYW5ub3RhdGlvbnMiOnt9LCJsYWJlbHMiOnt9fSwic3BlYyI6eyJyZXBsaWNhcyI6Mn19+2p+9Q
    holdfast.dev/retain: "true"
  managedFields:
  - fieldsV1:
      f:spec:
        f:minReadySeconds: {}
        f:replicas: {}
    manager: karmada-agent
    operation: Update
  name: app
  namespace: shop
spec:
  minReadySeconds: 9
  replicas: 2
