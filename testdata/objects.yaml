- name: a sidecar in front keeps its place, and the app follows
  kind: Deployment
  at: &containers /spec/template/spec/containers
  base: [{name: app, image: "app:1"}]
  member: [{name: proxy, image: "proxy:1", imagePullPolicy: IfNotPresent}, {name: app, image: "app:1", imagePullPolicy: IfNotPresent}]
  template: [{name: app, image: "app:2"}, {name: log, image: "log:1"}]
  want: [{name: proxy, image: "proxy:1"}, {name: app, image: "app:2"}, {name: log, image: "log:1"}]
  edits: ["/[name=proxy]"]

- name: defaults and spelling are no edits
  kind: Deployment
  at: /spec
  base: {template: {spec: {hostNetwork: false, serviceAccountName: a, containers: [{name: app, image: app, env: [], ports: [{containerPort: 80}], resources: {limits: {cpu: 0.5}}}]}}}
  member:
    replicas: 1
    strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}
    template:
      metadata: {creationTimestamp: null}
      spec:
        securityContext: {}
        serviceAccountName: a
        serviceAccount: a
        containers: [{name: app, image: app, imagePullPolicy: Always, ports: [{containerPort: 80, protocol: TCP}], resources: {limits: {cpu: 500m}}}]
  template: &changed {replicas: 3, strategy: {type: Recreate}, template: {spec: {containers: [{name: app, image: "app:2", resources: {limits: {cpu: 2}}}]}}}
  want: *changed

- name: a zero that means something is an edit
  kind: Deployment
  at: /spec
  base: {minReadySeconds: 1}
  member: {replicas: 0, minReadySeconds: 1}
  template: {minReadySeconds: 2}
  want: {replicas: 0, minReadySeconds: 2}
  edits: [/replicas]

- name: a field that only Karmada's write brought is a default
  kind: example.com/v1/Widget
  at: /spec
  base: {size: 1}
  member: {size: 1, mode: fast, injected: x}
  managedFields: [{manager: karmada-agent, operation: Update, fieldsV1: {"f:spec": {"f:size": {}, "f:mode": {}}}}]
  template: {size: 1, mode: slow}
  want: {size: 1, mode: slow, injected: x}
  edits: [/injected]

- name: an item that was injected into a list of Karmada's stays whole
  kind: Deployment
  at: /spec/template/spec/tolerations
  base: [{key: a, operator: Exists}]
  member: [{key: a, operator: Exists}, {key: gpu, operator: Exists}]
  managedFields: [{manager: karmada-agent, operation: Update, fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:tolerations": {}}}}}}]
  template: [{key: b, operator: Exists}]
  want: [{key: b, operator: Exists}, {key: gpu, operator: Exists}]
  edits: ["/[key=gpu]"]

- name: a conflict is named by pointer, and the rest arrives
  kind: Deployment
  at: *containers
  base: [{name: app, image: "app:1", env: [{name: A, value: "1"}]}]
  member: [{name: app, image: "app:fix", env: [{name: A, value: "1"}, {name: M, value: "1"}]}]
  template: [{name: app, image: "app:2", env: [{name: A, value: "2"}, {name: T, value: "1"}]}]
  want: [{name: app, image: "app:fix", env: [{name: A, value: "2"}, {name: T, value: "1"}, {name: M, value: "1"}]}]
  conflicts: ["/[name=app]/image"]
  edits: ["/[name=app]/env/[name=M]", "/[name=app]/image"]

- name: alternatives are never mixed
  kind: Deployment
  at: *containers
  annotations: {holdfast.dev/on-conflict: template}
  base: [{name: app, env: [{name: A, value: "1"}]}]
  member: [{name: app, env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: a}}}]}]
  template: &plain [{name: app, env: [{name: A, value: "2"}]}]
  want: *plain
  conflicts: ["/[name=app]/env/[name=A]"]

- name: the template adopts the member's item with its own defaults
  kind: Deployment
  at: *containers
  base: [{name: app}]
  member: [{name: app}, {name: log, image: "log:1", imagePullPolicy: IfNotPresent, resources: {limits: {cpu: "1"}}}]
  template: &adopted [{name: app}, {name: log, image: "log:1", terminationMessagePolicy: File, resources: {limits: {cpu: 1000m}}}]
  want: *adopted

- name: an item that replaces another is not that item
  kind: Deployment
  at: *containers
  base: [{name: app, env: [{name: A, value: "1"}]}]
  member: [{name: app, env: [{name: B, value: "1"}]}]
  template: [{name: app, env: [{name: C, value: "1"}]}]
  want: [{name: app, env: [{name: C, value: "1"}, {name: B, value: "1"}]}]
  edits: ["/[name=app]/env/[name=B]"]

- name: ports differ by protocol
  kind: Service
  at: /spec/ports
  base: [{name: a, port: 53}, {name: b, port: 53, protocol: UDP}]
  member: [{name: a, port: 53, protocol: TCP, targetPort: 53, nodePort: 30001}, {name: b, port: 53, protocol: UDP, targetPort: 5353}]
  template: [{name: b, port: 53, protocol: UDP}, {name: a, port: 53, targetPort: 54}]
  want: [{name: b, port: 53, protocol: UDP, targetPort: 5353}, {name: a, port: 53, targetPort: 54}]
  edits: ["/[port=53][protocol=UDP]/targetPort"]

- name: arguments merge as a sequence
  kind: Deployment
  at: *containers
  base: [{name: app, args: [--level=info, --port=80]}]
  member: [{name: app, args: [--level=debug, --port=80]}]
  template: [{name: app, args: [--new, --level=info, --port=81]}]
  want: [{name: app, args: [--new, --level=debug, --port=81]}]
  edits: ["/[name=app]/args"]

- name: a backend stays with its host
  kind: &ingress networking.k8s.io/v1/Ingress
  at: /spec/rules
  base: [{host: shop, http: {paths: [{path: /, backend: {service: {name: shop}}}]}}]
  member: &canary [{host: shop, http: {paths: [{path: /, backend: {service: {name: canary}}}]}}]
  template: &admin [{host: admin, http: {paths: [{path: /, backend: {service: {name: admin}}}]}}, {host: shop, http: {paths: [{path: /, backend: {service: {name: shop}}}]}}]
  want: &both [{host: admin, http: {paths: [{path: /, backend: {service: {name: admin}}}]}}, {host: shop, http: {paths: [{path: /, backend: {service: {name: canary}}}]}}]
  edits: &backend ["/[host=shop]/http/paths/[path=~1]/backend/service/name"]

- name: a CRD's keys count before a name
  kind: example.com/v1/Widget
  at: /spec/shards
  schema: {properties: {spec: {properties: {shards: {x-kubernetes-list-map-keys: [zone]}}}}}
  base: [{zone: a, name: one, size: 1}, {zone: b, name: two, size: 1}]
  member: [{zone: a, name: one, size: 5}, {zone: b, name: two, size: 1}]
  template: [{zone: a, name: two, size: 1}, {zone: b, name: one, size: 1}]
  want: [{zone: a, name: two, size: 5}, {zone: b, name: one, size: 1}]
  edits: ["/[name=two]/size"]

- name: a file within a string merges as a file
  kind: example.com/v1/Widget
  at: /spec
  base: {config: "a: 1\nb: 1\n"}
  member: {config: "a: 2\nb: 1\n"}
  template: {config: "a: 1\nb: 2\n"}
  want: {config: "a: 2\nb: 2\n"}
  edits: [/config]

- name: retain-keys are pointers
  kind: Deployment
  at: *containers
  annotations: {holdfast.dev/retain-keys: "/spec/template/spec/containers/*/image, !/spec/template/spec/containers/[name=log]"}
  base: [{name: app, image: "app:1", workingDir: /}, {name: log, image: "log:1"}]
  member: [{name: app, image: "app:fix", workingDir: /tmp}, {name: log, image: "log:fix"}]
  template: [{name: log, image: "log:1"}, {name: app, image: "app:1", workingDir: /}]
  want: [{name: log, image: "log:1"}, {name: app, image: "app:fix", workingDir: /}]
  dropped: ["/[name=app]/workingDir", "/[name=log]/image"]
  edits: ["/[name=app]/image"]

- name: a seed never changes the copy
  kind: Deployment
  at: /spec
  annotations: {holdfast.dev/retain: seed}
  base: {replicas: 2}
  member: {replicas: 2, revisionHistoryLimit: 10}
  template: {replicas: 3, paused: true}
  want: {replicas: 2}
  edits: [/paused, /replicas]

- name: a rollback in the member stays
  kind: Deployment
  at: *containers
  base: [{name: app, image: "app:1"}]
  member: &rolledBack [{name: app, image: "app:1"}]
  managedFields: [{manager: kubectl, operation: Update, fieldsV1: {"f:metadata": {"f:annotations": {"f:holdfast.dev/base": {}}}}}]
  template: [{name: app, image: "app:2", env: [{name: A, value: "1"}]}]
  want: *rolledBack
  edits: ["/[name=app]/env/[name=A]", "/[name=app]/image"]

- name: a position follows its item past a sidecar
  kind: Deployment
  at: *containers
  annotations: {holdfast.dev/retain-fields: /spec/template/spec/containers/0}
  member: [{name: proxy}, {name: app, image: "app:fix"}]
  template: [{name: app, image: "app:2"}]
  want: [{name: app, image: "app:fix"}]
  edits: ["/[name=app]"]

- name: a position that may mean two items names the pointer to use
  kind: *ingress
  at: /spec/rules
  annotations: {holdfast.dev/retain-fields: /spec/rules/0/http}
  member: *canary
  template: *admin
  error: use "/spec/rules/[host=shop]/http"

- name: a position never doubles an item
  kind: Deployment
  at: *containers
  annotations: {holdfast.dev/retain-fields: /spec/template/spec/containers/1}
  member: [{name: proxy}, {name: app}]
  template: [{name: app}]
  error: use "/spec/template/spec/containers/[name=proxy]"

- name: a position never puts one argument on another
  kind: Deployment
  at: *containers
  annotations: {holdfast.dev/retain-fields: /spec/template/spec/containers/0/args/0}
  member: [{name: app, args: [--level=debug]}]
  template: [{name: app, args: [--new, --level=info]}]
  error: do not have the same item

- name: a selector may hold a slash
  kind: *ingress
  at: /spec/rules
  annotations: {holdfast.dev/retain-fields: "/spec/rules/[host=shop]/http/paths/[path=/]/backend/service/name"}
  member: *canary
  template: *admin
  want: *both
  edits: *backend

- name: a wildcard pairs items by identity
  kind: admissionregistration.k8s.io/v1/MutatingWebhookConfiguration
  at: /webhooks
  annotations: {holdfast.dev/retain-fields: /webhooks/*/clientConfig/caBundle}
  member: [{name: a, clientConfig: {caBundle: QQ==}}, {name: b, clientConfig: {caBundle: Qg==}}]
  template: [{name: c, clientConfig: {url: c}}, {name: b, clientConfig: {url: b}}, {name: a, clientConfig: {url: a}}]
  want: [{name: c, clientConfig: {url: c}}, {name: b, clientConfig: {url: b, caBundle: Qg==}}, {name: a, clientConfig: {url: a, caBundle: QQ==}}]
  edits: ["/[name=a]/clientConfig/caBundle", "/[name=b]/clientConfig/caBundle"]

- name: a selector that matches twice is refused
  kind: Service
  at: /spec/ports
  annotations: {holdfast.dev/retain-fields: "/spec/ports/[port=53]/targetPort"}
  member: [{port: 53}, {port: 53, protocol: UDP, targetPort: 1}]
  template: [{port: 53}, {port: 53, protocol: UDP}]
  error: matches 2 items

- name: an item that finds no partner keeps the fields that Karmada wrote
  kind: example.com/v1/Widget
  at: /spec/routes
  base: [{weight: 1, backend: web}]
  member: &routes [{weight: 2, backend: dns}, {weight: 1, backend: canary}]
  managedFields: [{manager: karmada-agent, operation: Update, fieldsV1: {"f:spec": {"f:routes": {'k:{"weight":1}': {"f:weight": {}}}}}}]
  template: [{weight: 1, backend: web}]
  want: *routes
  edits: [""]

- name: a port is named with its protocol
  kind: example.com/v1/Widget
  at: /spec/listeners
  base: [{port: 53, protocol: TCP, backend: dns}]
  member: [{port: 53, protocol: TCP, backend: cache}]
  template: [{port: 53, protocol: UDP, backend: dns}, {port: 53, protocol: TCP, backend: dns}]
  schema: {properties: {spec: {properties: {listeners: {x-kubernetes-list-map-keys: [port, protocol]}}}}}
  want: [{port: 53, protocol: UDP, backend: dns}, {port: 53, protocol: TCP, backend: cache}]
  edits: ["/[port=53][protocol=TCP]/backend"]

- name: a probe takes one side's handler and the other's period
  kind: Deployment
  at: *containers
  base: [{name: app, readinessProbe: {httpGet: {port: 80}}}]
  member: [{name: app, readinessProbe: {httpGet: {port: 80}, periodSeconds: 3}}]
  template: [{name: app, readinessProbe: {tcpSocket: {port: 80}}}]
  want: [{name: app, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 3}}]
  edits: ["/[name=app]/readinessProbe/periodSeconds"]

- name: the template drops its last variable beside the member's own
  kind: Deployment
  at: *containers
  base: [{name: app, env: [{name: OLD, value: "1"}]}]
  member: [{name: app, env: [{name: OLD, value: "1"}, {name: MINE, value: "1"}]}]
  template: [{name: app}]
  want: [{name: app, env: [{name: MINE, value: "1"}]}]
  edits: ["/[name=app]/env/[name=MINE]"]
