# The key was made for this sample, and protects nothing.
apiVersion: v1
kind: Secret
metadata:
  name: holdfast-ca
  namespace: kube-public
  annotations:
    holdfast.dev/format: "1"
stringData:
  ca.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBkTCCATegAwIBAgIUMn6av753i5OqayC3HC8Auvxnll4wCgYIKoZIzj0EAwIw
    HTEbMBkGA1UEAwwSaG9sZGZhc3QtY2Etc2FtcGxlMCAXDTI2MTIyNTA1NDEyMVoY
    DzIxMjYxMjAxMDU0MTIxWjAdMRswGQYDVQQDDBJob2xkZmFzdC1jYS1zYW1wbGUw
    WTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAASqMIRbJycLFqhpfH0Dg8b6nZMcINHg
    dRN04hZhV22D7c7/dkn1ynrEzMlMdEtFzUMaYNwFYrRxbtkSutdtm+eno1MwUTAd
    BgNVHQ4EFgQUdc18F+1JvEgs80I07SlnNCtmvXowHwYDVR0jBBgwFoAUdc18F+1J
    vEgs80I07SlnNCtmvXowDwYDVR0TAQH/BAUwAwEB/zAKBggqhkjOPQQDAgNIADBF
    AiB0kdyHqQRT0bIvy4DJjZO8JayrL6TJwVTuQS6uf86/jgIhAOKPJFfiCufRRLdi
    4VmQoobCgt4pFZK0nB9nHMNWdzlL
    -----END CERTIFICATE-----
  ca.key: |
    -----BEGIN PRIVATE KEY-----
    MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgLv0qYNX8gtIi3mq3
    /zh5LFRmDoeKmDhUUSLxEBABiFehRANCAASqMIRbJycLFqhpfH0Dg8b6nZMcINHg
    dRN04hZhV22D7c7/dkn1ynrEzMlMdEtFzUMaYNwFYrRxbtkSutdtm+en
    -----END PRIVATE KEY-----
