# A salted base of version 1. The template said a: YQ==, b: Yg==, and the member has changed a.
apiVersion: v1
data:
  a: bQ==
  b: Yg==
kind: Secret
metadata:
  annotations:
    holdfast.dev/base: v1:Ac/Qo6WJXxlPaws1+imtJYwCAAFhWgByOTnMoGsAAWLQfAMkfAru4a6dqCM
    holdfast.dev/retain: "true"
  name: app
  namespace: shop
