# A record with every field, and values of every JSON type.
apiVersion: holdfast.dev/v1alpha1
kind: MemberEdit
metadata:
  name: app-configmap.member1.3d10f7
  namespace: shop
  labels:
    app.kubernetes.io/managed-by: holdfast
    holdfast.dev/state: InCopy
  annotations:
    holdfast.dev/format: "1"
    holdfast.dev/work: karmada-es-member1/app-5d8c7b9f6d
    holdfast.dev/saved: "2030-01-02T15:04:05Z"
    holdfast.dev/oldest-end: "2030-01-01T15:04:05Z"
    holdfast.dev/request: "2030-01-02T15:04:05Z"
    holdfast.dev/copy: member1/ConfigMap/shop/app
    holdfast.dev/conflict-count: "1"
    holdfast.dev/dropped: "2030-01-02T14:04:05Z"
spec:
  template: {apiVersion: v1, kind: ConfigMap, namespace: shop, name: app, uid: a}
  cluster: member1
  state: InCopy
  summary: level, region, debug
  copy: {workUID: b, uid: c, resourceVersion: "42"}
  current:
    number: 3
    keys:
      - {path: [data, level], change: Changed, template: info, member: "debug\r\n", manager: kubectl-edit, time: "2030-01-02T15:04:05Z"}
      - {path: [data, region], change: Added, member: "", time: "2030-01-02T15:04:05Z"}
      - {path: [data, debug], change: Deleted, template: "false", time: "2030-01-02T15:04:05Z"}
  ended:
    - number: 2
      keys:
        - {path: [spec, limits], change: Changed, template: {cpu: 1, unset: null}, member: [1.5, null, {a: []}], time: "2030-01-02T13:04:05Z"}
        - {path: [spec, enabled], change: Changed, template: false, member: null, time: "2030-01-02T13:04:05Z"}
        - {path: [spec, size], change: Changed, template: 0, member: 9007199254740993, time: "2030-01-02T13:04:05Z"}
      end: {cause: CopyDeleted, time: "2030-01-02T14:04:05Z"}
    - number: 1
      keys:
        - {path: [data, catalog.xml], change: Changed, time: "2030-01-01T14:04:05Z"}
      omitted: 7
      noValues: TooLarge
      end: {cause: Reset, time: "2030-01-01T15:04:05Z"}
  request:
    time: "2030-01-02T15:04:05Z"
    keys:
      - {path: [data, level], from: "debug\r\n", to: info}
      - {path: [data, region], reset: true}
