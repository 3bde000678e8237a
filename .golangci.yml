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
      # An entry is a prefix unless it ends in $. In lax mode the longer of allow and deny wins.
      rules:
        interpreter:
          files: ["**/interpreter/**", "!$test"]
          list-mode: lax
          allow: [holdfast.dev/holdfast/interpreter, holdfast.dev/holdfast/internal/karmadakeys]
          deny:
            - {pkg: holdfast.dev/holdfast, desc: "of our packages, interpreter imports only karmadakeys"}
            - {pkg: net/http, desc: interpreter makes and serves no HTTP requests}
            - {pkg: k8s.io/client-go, desc: interpreter talks to no cluster}
        lua:
          files: ["**/lua/**", "!$test"]
          list-mode: lax
          allow: [holdfast.dev/holdfast/lua, holdfast.dev/holdfast/interpreter, holdfast.dev/holdfast/internal/karmadakeys]
          deny:
            - {pkg: holdfast.dev/holdfast, desc: "of our packages, lua imports only interpreter and karmadakeys"}
        karmada:
          files: ["**/internal/karmada/**", "!$test"]
          deny:
            - {pkg: holdfast.dev/holdfast/lua, desc: the Karmada client does not depend on Lua}
            - {pkg: github.com/yuin/gopher-lua, desc: the Karmada client does not depend on Lua}
            - {pkg: holdfast.dev/holdfast/webhook, desc: the Karmada client does not depend on the server}
        webhook:
          files: ["**/webhook/**", "!$test"]
          deny:
            - {pkg: holdfast.dev/holdfast/cmd, desc: the server does not depend on the commands}
        webhook-internal:
          files: ["**/webhook/internal/**", "!$test"]
          deny:
            - {pkg: holdfast.dev/holdfast/webhook$, desc: "webhook imports its internal packages, never the reverse"}
        handlers:
          files: ["**/webhook/http.go", "**/webhook/interpret.go", "**/webhook/admission.go"]
          deny:
            - {pkg: k8s.io/client-go, desc: handlers reach the cluster only through an interface}
            - {pkg: holdfast.dev/holdfast/webhook/internal/control, desc: handlers reach the cluster only through an interface}
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln, (io.Closer).Close, (net.Listener).Close, (net.Conn).Close]
    exhaustive:
      default-signifies-exhaustive: true
    misspell:
      ignore-rules: [mosquitto]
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
