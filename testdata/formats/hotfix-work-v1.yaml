# A Work with a hot-fix, whose template gives only one key to the member.
apiVersion: work.karmada.io/v1alpha1
kind: Work
metadata:
  name: app-5d8f7c9b6
  namespace: karmada-es-member1
  labels: {holdfast.dev/hotfix: "true"}
  annotations:
    holdfast.dev/hotfix: '{"version":1,"reason":"bad level","since":"2030-01-02T11:04:05.25Z","until":"2030-01-02T15:04:06Z","confirmed":true}'
spec:
  workload:
    manifests:
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: app
          namespace: shop
          annotations:
            holdfast.dev/retain: "true"
            holdfast.dev/hotfix-undo: '{"version":1,"since":"2030-01-02T11:04:05.25Z","replaced":{"holdfast.dev/retain":"true","holdfast.dev/retain-keys":"pool"}}'
        data: {level: info, pool: "10"}
