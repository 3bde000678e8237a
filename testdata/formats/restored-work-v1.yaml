# A Work whose manifest carries a saved edit into the first copy.
apiVersion: work.karmada.io/v1alpha1
kind: Work
metadata:
  name: app-5d8f7c9b6
  namespace: karmada-es-member1
  annotations:
    holdfast.dev/restored: '{"v":1,"sum":"6fc2732defb47263c59d678d","undo":[{"op":"replace","path":"/data/level","value":"info"}]}'
spec:
  workload:
    manifests:
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: app
          namespace: shop
          labels: {team: shop, karmada.io/managed: "true"}
        data: {level: debug}
