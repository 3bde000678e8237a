apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: memberedits.holdfast.dev
  labels:
    app.kubernetes.io/managed-by: holdfast
  annotations:
    holdfast.dev/revision: "3" # Raise it with each change to this file.
spec:
  group: holdfast.dev
  scope: Namespaced
  names:
    kind: MemberEdit
    listKind: MemberEditList
    plural: memberedits
    singular: memberedit
    categories: [holdfast]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Kind, type: string, jsonPath: .spec.template.kind}
        - {name: Object, type: string, jsonPath: .spec.template.name}
        - {name: Cluster, type: string, jsonPath: .spec.cluster}
        - {name: State, type: string, jsonPath: .spec.state}
        - {name: Keys, type: string, jsonPath: .spec.summary}
        - {name: Manager, type: string, jsonPath: '.spec.current.keys[*].manager'} # The first that has one.
        - {name: Last end, type: string, jsonPath: '.spec.ended[0].end.cause'}
        - {name: Saved, type: date, jsonPath: '.metadata.annotations.holdfast\.dev/saved'}
      schema:
        openAPIV3Schema:
          description: >-
            A MemberEdit has the edits that a member cluster made to its copy of one template: the current one,
            and the last that ended. Holdfast's server writes it. Deleting it does not change the copy.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              description: The copy and its edits.
              type: object
              required: [template, cluster, state]
              properties:
                template:
                  description: The template that the copy is made from.
                  type: object
                  required: [kind, name]
                  properties:
                    apiVersion: {type: string, description: The template's API group and version.}
                    kind: {type: string, description: The template's kind.}
                    namespace: {type: string, description: "The template's namespace, if it has one."}
                    name: {type: string, description: The template's name.}
                    uid: {type: string, description: Tells the template from one that is made anew under its name.}
                    resourceVersion: {type: string, description: Left empty.}
                cluster: {type: string, description: The member cluster.}
                state:
                  description: >-
                    InCopy if the copy has the current edit. Waiting if the cluster has left the placement, and gets
                    the newest ended edit back when it returns. Ended if there is only history.
                  type: string
                  enum: [InCopy, Waiting, Ended]
                summary: {type: string, description: The first keys of the newest revision.}
                copy:
                  description: The version of the copy that the server had last seen when it wrote the record.
                  type: object
                  properties:
                    workUID: {type: string, description: Tells one stay of the cluster in the placement from the next.}
                    uid: {type: string, description: The copy's UID in the member.}
                    resourceVersion: {type: string, description: The copy's resourceVersion in the member.}
                current:
                  description: The edit that is in the copy.
                  type: object
                  required: [number]
                  properties: &revision
                    number: {type: integer, description: Names the revision. It is unique in the record.}
                    keys:
                      description: The keys or fields that the member changed.
                      type: array
                      items:
                        type: object
                        required: [path, change]
                        properties:
                          path: &path
                            description: The steps from the object's root to the key.
                            type: array
                            items: {type: string}
                          change: {type: string, enum: [Changed, Added, Deleted], description: What the member did.}
                          template:
                            description: The value that the member started from, unless the key is new or that is not known.
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          member:
                            description: The member's value, unless it deleted the key.
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          position: {type: integer, description: "The place of an added list item. 1 is the first, and -1 the last."}
                          manager: {type: string, description: "The field manager that wrote the value, if the copy tells."}
                          time: {type: string, format: date-time, description: "When the value was written, or else first seen."}
                    omitted: {type: integer, description: The number of keys beyond those named.}
                    noValues:
                      description: Secret or TooLarge, if only the names of the keys are saved. Such an edit cannot be restored.
                      type: string
                    end:
                      description: When and why the edit left the copy.
                      type: object
                      required: [cause, time]
                      properties:
                        cause:
                          description: Reset, Adopted, OptOut, ConflictLost, NotKept, CopyDeleted, ClusterLeft, TemplateDeleted or HotfixEnded.
                          type: string
                        time: {type: string, format: date-time, description: When the server saw the end.}
                        earlierTemplate: {type: boolean, description: The edit was made to an earlier template of the same name.}
                conflicts:
                  description: The conflicts that stand in the copy, or that stood when its cluster left.
                  type: array
                  items:
                    type: object
                    required: [key]
                    properties:
                      key: {type: string, description: "A key of the data, or a JSON pointer to the field or item."}
                      lines: {type: string, description: "The lines of the template's file, such as 3-4,9."}
                      paths: {type: string, description: "The settings in the file, as pointers with commas between them."}
                memberOptIn:
                  description: For kinds other than ConfigMap and Secret, active or ignored if the member has opted its copy in.
                  type: string
                ended:
                  description: The last edits that ended, the newest first.
                  type: array
                  items:
                    type: object
                    required: [number]
                    properties: *revision
                request:
                  description: >-
                    A change to the copy that holdfast reset, resolve or restore asks for, where Karmada's proxy cannot
                    reach the cluster. The server removes it when it is done, or after a minute.
                  type: object
                  required: [time]
                  properties:
                    time: {type: string, format: date-time, description: When the change was asked for.}
                    keys:
                      description: The keys to change.
                      type: array
                      items:
                        type: object
                        required: [path]
                        properties:
                          path: *path
                          from:
                            description: The value that the copy must still have. Without it, the copy must lack the key.
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          to:
                            description: The new value. Without it, the key is removed.
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          position: {type: integer, description: "The place of an added list item. 1 is the first, and -1 the last."}
                          reset: {type: boolean, description: "Puts the template's value back, whatever the copy has."}
