apiVersion: v1
kind: Event
metadata:
  name: holdfast.8466796b6ed3c010c71a
  namespace: shop
  labels:
    app.kubernetes.io/managed-by: holdfast
    holdfast.dev/refusal: WorkRefused
  annotations:
    holdfast.dev/format: "1"
    holdfast.dev/cluster: member1
    holdfast.dev/generation: "3"
involvedObject: {apiVersion: v1, kind: ConfigMap, namespace: shop, name: app, uid: template-uid}
type: Warning
reason: WorkRefused
message: 'In cluster member1: ConfigMap/shop/app: annotation holdfast.dev/script: there is no script "missing"'
source: {component: holdfast}
