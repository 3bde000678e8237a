apiVersion: holdfast.dev/v1alpha1
kind: Pause
metadata:
  name: incident
  namespace: shop
  labels:
    app.kubernetes.io/managed-by: holdfast
spec:
  object: {kind: Deployment, name: web}
  cluster: member1
  reason: bad image
  until: "2030-01-02T15:04:05Z"
  allowMoves: true
status:
  conditions:
    - {type: InForce, status: "True", reason: Held, message: "", observedGeneration: 1, lastTransitionTime: "2030-01-02T14:04:05Z"}
