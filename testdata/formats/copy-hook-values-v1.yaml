# Hook values of version 1. The template said url: REGION/1, and a hook has filled in the region.
apiVersion: v1
data:
  other: "1"
  url: eu/1
kind: ConfigMap
metadata:
  annotations:
    holdfast.dev/base: v1:AAIABW90aGVyt7QSdjYFZNQAA3VybMzG5h1yZgleJ5ryyw
    holdfast.dev/base-text: v1:dhKQifE+NkgAAAACt7QSdjYFZNQAAAACzMbmHXJmCV4AAAALADEAUkVHSU9OLzHp0qSE
    holdfast.dev/hook-values: v1:AAEAA3VybLFENK/tW7dN2k1+jA
    holdfast.dev/retain: "true"
    resourcetemplate.karmada.io/managed-annotations: holdfast.dev/base,holdfast.dev/base-text,holdfast.dev/hook-values,holdfast.dev/retain,resourcetemplate.karmada.io/managed-annotations
  name: app
