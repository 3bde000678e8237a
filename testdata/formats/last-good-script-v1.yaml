# The last good version of the script s, in format 1.
apiVersion: v1
kind: ConfigMap
metadata:
  name: holdfast-last-good-s
  namespace: karmada-system
  labels:
    app.kubernetes.io/managed-by: holdfast
    holdfast.dev/last-good: s
  annotations:
    holdfast.dev/format: "1"
    holdfast.dev/last-good: s
data:
  match.yaml: "names: [app]"
  script.lua: function Retain(d) d.data.level = "last-good" return d end
