# A Work with every annotation that pauses write, and every field of the marks that held-work-v1.yaml lacks.
apiVersion: work.karmada.io/v1alpha1
kind: Work
metadata:
  name: shop-app-configmap
  namespace: karmada-es-member1
  labels:
    holdfast.dev/held: "true"
  annotations:
    holdfast.dev/held: '{"version":1,"until":"2030-01-02T15:04:05Z","byHook":true,"pauses":[{"namespace":"shop","name":"incident","uid":"a","generation":2},{"name":"upgrade","uid":"b","generation":1}],"allowMoves":true,"moved":"9d04e6b17ac3f258","problem":"no held version"}'
    holdfast.dev/held-since: "2030-01-01T15:04:05Z"
    holdfast.dev/removal-held: '{"version":1,"frozen":true,"failover":true,"since":"2030-01-02T14:04:05Z"}'
    holdfast.dev/needed: "true"
    holdfast.dev/held-template: '[{"op":"replace","path":"/data/region","value":"none"}]'
    resourcebinding.karmada.io/name: app-configmap
    resourcebinding.karmada.io/namespace: shop
spec:
  workload:
    manifests:
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: app
          namespace: shop
          labels:
            work.karmada.io/paused: "true"
        data:
          region: eu
