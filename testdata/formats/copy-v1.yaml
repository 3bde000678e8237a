# A copy with a base and conflicts of version 1. The template said level: warn, pool: "10", blob: AAEC.
apiVersion: v1
binaryData:
  blob: AAEC
data:
  level: debug
  pool: "10"
kind: ConfigMap
metadata:
  annotations:
    holdfast.dev/base: v1:AAMABGJsb2IaOES6zEOaIgAFbGV2ZWzqydxTozD51wAEcG9vbEtIVQ6jsH8XaCj/TQ
    holdfast.dev/conflicts: '{"version":1,"conflicts":[{"key":"level"}]}'
    holdfast.dev/retain: "true"
  name: app
  namespace: shop
