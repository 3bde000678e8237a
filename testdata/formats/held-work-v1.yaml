# A Work that was made during a pause, and whose cluster has since left the placement.
apiVersion: work.karmada.io/v1alpha1
kind: Work
metadata:
  name: shop-app-configmap
  namespace: karmada-es-member1
  labels:
    holdfast.dev/held: "true"
  annotations:
    holdfast.dev/held: '{"version":1,"reason":"audit","waiting":true,"new":true}'
    holdfast.dev/removal-held: '{"version":1,"reason":"ConfigMap/shop/app is paused (audit)","waiting":true}'
    resourcebinding.karmada.io/name: app-configmap
    resourcebinding.karmada.io/namespace: shop
spec:
  suspendDispatching: true
  workload:
    manifests:
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: app
          namespace: shop
          labels:
            work.karmada.io/paused: "true"
          annotations:
            holdfast.dev/pause-reason: audit
            resourcetemplate.karmada.io/managed-annotations: holdfast.dev/pause-reason,resourcetemplate.karmada.io/managed-annotations,resourcetemplate.karmada.io/managed-labels
            resourcetemplate.karmada.io/managed-labels: work.karmada.io/paused
        data:
          level: info
