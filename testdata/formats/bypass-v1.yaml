apiVersion: config.karmada.io/v1alpha1
kind: ResourceInterpreterCustomization
metadata:
  name: holdfast-bypass-cronjob-0a1b2c3d
  labels: {app.kubernetes.io/managed-by: holdfast, holdfast.dev/bypass: "true"}
  annotations: {holdfast.dev/format: "1"}
spec:
  target: {apiVersion: batch/v1, kind: CronJob}
  customizations:
    retention:
      luaScript: 'function Retain() error("holdfast.dev/bypass: this object waits for the Holdfast server", 0) end'
