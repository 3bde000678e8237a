package override

import (
	"slices"
	"strings"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// Pruned leaves out what belongs to the hub's own instance of a kind, as Karmada does after the overrides.
func Pruned(o interpreter.Object) interpreter.Object {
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
	case "ServiceAccount":
		if secrets := o.Get("secrets").Items(); len(secrets) > 0 {
			isToken := func(secret tree.Value) bool { return strings.HasPrefix(secret.Get("name").Text(), o.Name()+"-token-") }
			o = o.With(tree.NewList(slices.DeleteFunc(secrets, isToken)...), "secrets")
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
