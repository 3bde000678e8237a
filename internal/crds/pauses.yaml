apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pauses.holdfast.dev
  labels:
    app.kubernetes.io/managed-by: holdfast
  annotations:
    holdfast.dev/revision: "1" # Raise it with each change to this file.
spec:
  group: holdfast.dev
  scope: Namespaced
  names:
    kind: Pause
    listKind: PauseList
    plural: pauses
    singular: pause
    categories: [holdfast]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Kind, type: string, jsonPath: .spec.object.kind}
        - {name: Object, type: string, jsonPath: .spec.object.name}
        - {name: Cluster, type: string, jsonPath: .spec.cluster}
        - {name: Reason, type: string, jsonPath: .spec.reason}
        - {name: Until, type: string, jsonPath: .spec.until} # A date column cannot show the future.
        - {name: Moves, type: boolean, jsonPath: .spec.allowMoves}
        - {name: In force, type: string, jsonPath: '.status.conditions[?(@.type=="InForce")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: >-
            A Pause keeps changes to templates of its namespace from reaching member clusters, new objects
            and removals included. Delete it to resume.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              description: What is paused. Each of object and cluster narrows it.
              type: object
              properties:
                object:
                  description: The one template of this namespace that is paused. Without it, all of them are.
                  type: object
                  required: [kind, name]
                  properties:
                    kind:
                      description: The template's kind, without its API group.
                      type: string
                      maxLength: 63
                      x-kubernetes-validations:
                        - rule: self.matches('^[A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?$')
                          message: must be a kind without its API group, such as Deployment
                    name:
                      description: The template's name.
                      type: string
                      maxLength: 253
                      x-kubernetes-validations:
                        # Karmada names a binding after its template, in lower case and with dots for colons.
                        - rule: self.matches('^[A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?([.:][A-Za-z0-9]([-A-Za-z0-9]*[A-Za-z0-9])?)*$')
                          message: must be the name of one object, such as web, without a kind, a namespace or wildcards
                cluster:
                  description: The one member cluster whose copies are held. Without it, those in all clusters are.
                  type: string
                  maxLength: 63
                  x-kubernetes-validations:
                    - rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                      message: must be the name of one member cluster, such as member1
                reason:
                  description: Why it is paused. Pauses of the same thing are told apart by their reasons.
                  type: string
                  maxLength: 512
                until:
                  description: When the pause ends by itself, in RFC 3339. Without it, the pause lasts until it is deleted.
                  type: string
                  format: date-time
                  maxLength: 40
                  # The format alone admits times that the server could not read, and the year 1, which it takes for no end.
                  pattern: '^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$'
                allowMoves:
                  description: >-
                    Lets the placement change, failover included. A new cluster gets the held version, with
                    its own overrides and replicas. Without it, moves wait for the end of the pause.
                  type: boolean
            status:
              description: What Holdfast's server has made of the pause.
              type: object
              properties:
                conditions:
                  description: InForce is True once every covered Work is held, and a new one would be.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, lastTransitionTime]
                    properties:
                      type: {type: string, description: InForce.}
                      status: {type: string, enum: ["True", "False", Unknown], description: Whether the condition holds.}
                      reason: {type: string, description: "Held, Pending or Ended."}
                      message: {type: string, description: What the pause waits for.}
                      observedGeneration: {type: integer, format: int64, description: The generation that the condition is about.}
                      lastTransitionTime: {type: string, format: date-time, description: When the status last changed.}
