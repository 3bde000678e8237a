# A base of version 1 with lines, and a conflict in one. The template said "t\nb\r\nc".
apiVersion: v1
data:
  file: "m\nb\r\nc"
kind: ConfigMap
metadata:
  annotations:
    holdfast.dev/base: v1:AAEABGZpbGWg3cbF6X/YPwADFF6hkWvOfm4QGV+0AZCfWg
    holdfast.dev/conflicts: '{"version":1,"conflicts":[{"key":"file","lines":"1"}]}'
    holdfast.dev/retain: "true"
  name: app
  namespace: shop
