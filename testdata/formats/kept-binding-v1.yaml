# A binding whose failover from member1 to member2 waits for a resume.
apiVersion: work.karmada.io/v1alpha2
kind: ResourceBinding
metadata:
  name: web-deployment
  namespace: shop
  annotations:
    holdfast.dev/held: '{"version":1,"pinned":["member1"],"evictions":["member1"],"template":"5f1c9a7e03b2d846"}'
spec:
  resource: {apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}
  clusters: [{name: member2}]
  gracefulEvictionTasks: [{fromCluster: member1, purgeMode: Gracefully, suppressDeletion: true}]
  requiredBy: [{namespace: shop, name: web-deployment, clusters: [{name: member1}]}]
