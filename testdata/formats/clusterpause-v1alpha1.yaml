apiVersion: holdfast.dev/v1alpha1
kind: ClusterPause
metadata:
  name: upgrade
spec:
  cluster: member1
  reason: new nodes
