# A base with its text of version 1. The template's app.yaml was "- name: cart\r\n" twenty times, and its level "info".
apiVersion: v1
binaryData:
  blob: AAEC
data:
  app.yaml: "- name: edited\r\n"
  empty: ""
  level: debug
kind: ConfigMap
metadata:
  annotations:
    holdfast.dev/base: v1:AAQACGFwcC55YW1scKoK14aYVcEABGJsb2IaOES6zEOaIgAFZW1wdHnvRts3UdjpmQAFbGV2ZWwB7uRwbIVRmwAUdltX5nZbV+Z2W1fmdltX5nZbV+Z2W1fmdltX5nZbV+Z2W1fmdltX5nZbV+Z2W1fmdltX5nZbV+Z2W1fmdltX5nZbV+Z2W1fmdltX5nZbV+aVfMhV
    holdfast.dev/base-text: v1:uDRrm72+l6UAAAADAe7kcGyFUZsAAAAFcKoK14aYVcEAAAAe70bbN1HY6ZkAAAAfAGluZm8D0lXIS8xNtVJITiwq4eUa5cF4gAAAAP//AEA+EUY
    holdfast.dev/retain: "true"
  name: app
  namespace: shop
