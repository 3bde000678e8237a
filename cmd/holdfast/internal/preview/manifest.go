package preview

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"holdfast.dev/holdfast/cmd/holdfast/internal/fleet"
	"holdfast.dev/holdfast/cmd/holdfast/internal/override"
	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/hooktest"
	"holdfast.dev/holdfast/interpreter/tree"
)

func isBuiltIn(kind schema.GroupVersionKind) bool { return scheme.Scheme.Recognizes(kind) }

// manifest returns what a cluster's Work would carry once admitted, and the override policies that went into it.
func (h *hub) manifest(s *subject, c *fleet.Copy) (interpreter.Object, []string, error) {
	o := s.next
	if replicas := s.targets[c.Cluster()]; replicas.Exists() {
		o = o.With(replicas, "spec", "replicas")
	}
	cluster := h.clusters[c.Cluster()]
	cluster.Name = c.Cluster()
	o, applied, err := override.Apply(slices.Collect(maps.Values(h.overrides.all)), o, cluster)
	if err != nil {
		return o, applied, err
	}
	o = hooktest.Manifest(pruned(o), c.Cluster()).With(tree.NewString("true"), "metadata", "labels", karmadakeys.Managed)
	for _, list := range []string{karmadakeys.ManagedAnnotations, karmadakeys.ManagedLabels} {
		o = o.With(tree.NewString(""), "metadata", "annotations", list)
	}
	if hotfix := c.Work.Hotfix(); hotfix != nil {
		o = hotfix.AddTo(o)
	}
	o, err = interpreter.Restamp(c.Manifest, karmada.WithKeyLists(o))
	return o, applied, err
}

// pruned leaves out what belongs to the hub's own instance of a kind, as Karmada does.
func pruned(o interpreter.Object) interpreter.Object {
	without := func(parent []string, keys ...string) {
		for _, key := range keys {
			o = o.Without(append(slices.Clip(parent), key)...)
		}
	}
	annotations := []string{"metadata", "annotations"}
	switch o.GroupVersionKind().Kind {
	case "Deployment":
		without(annotations, "deployment.kubernetes.io/revision", "deployment.kubernetes.io/revision-history")
	case "PersistentVolumeClaim":
		without(annotations, "volume.kubernetes.io/selected-node")
	case "Service":
		if o.Get("spec", "clusterIP").Text() != "None" {
			without([]string{"spec"}, "clusterIP", "clusterIPs")
		}
	case "Secret":
		if o.Get("type").Text() == "kubernetes.io/service-account-token" {
			without(annotations, "kubernetes.io/service-account.uid")
			without(nil, "data")
		}
	case "Job":
		if without([]string{"spec"}, "ttlSecondsAfterFinished"); !o.Get("spec", "manualSelector").IsTrue() {
			for _, prefix := range []string{"", "batch.kubernetes.io/"} {
				without([]string{"spec", "selector", "matchLabels"}, prefix+"controller-uid")
				without([]string{"spec", "template", "metadata", "labels"}, prefix+"controller-uid", prefix+"job-name")
			}
		}
	}
	return o
}

// withoutOptIn returns a manifest or copy of which Holdfast keeps nothing.
func withoutOptIn(o interpreter.Object) interpreter.Object {
	for key := range o.Get("metadata", "annotations").Fields() {
		if strings.HasPrefix(key, karmada.Group+"/") {
			o = o.Without("metadata", "annotations", key)
		}
	}
	return o
}
