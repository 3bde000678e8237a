version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - exhaustive
    - gochecknoinits
    - gocritic
    - misspell
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        interpreter:
          files: ["**/interpreter/**", "!$test"]
          deny:
            - {pkg: holdfast.dev/holdfast/internal, desc: interpreter imports nothing of ours}
            - {pkg: holdfast.dev/holdfast/lua, desc: interpreter imports nothing of ours}
            - {pkg: holdfast.dev/holdfast/webhook, desc: interpreter imports nothing of ours}
            - {pkg: net/http, desc: interpreter knows no HTTP}
            - {pkg: k8s.io/client-go, desc: interpreter knows no cluster}
        lua:
          files: ["**/lua/**", "!$test"]
          deny:
            - {pkg: holdfast.dev/holdfast/internal, desc: lua imports only interpreter}
            - {pkg: holdfast.dev/holdfast/webhook, desc: lua imports only interpreter}
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.Closer).Close, (net.Listener).Close, (net.Conn).Close]
    exhaustive:
      default-signifies-exhaustive: true
    staticcheck:
      # Errors begin with a Kind or with "Karmada".
      checks: [all, -ST1005, -QF1008]
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: unreachable-code
        - name: unused-parameter
        - name: var-naming
    testifylint:
      disable: [require-error]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [holdfast.dev/holdfast]
