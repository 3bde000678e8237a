# A conflict base of version 1. The template said level: info, and had no key "added".
apiVersion: v1
data:
  added: m
  level: debug
kind: ConfigMap
metadata:
  annotations:
    holdfast.dev/conflict-base: v1:eJyrVkpMSUlNUbKqrtVRykktS80BMpXKEnNKU5WslDLz0vKVamsB7c4Mpg
    holdfast.dev/conflicts: '{"version":1,"conflicts":[{"key":"added"},{"key":"level"}]}'
  name: app
