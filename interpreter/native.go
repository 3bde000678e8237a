package interpreter

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter/tree"
)

// retainAsKarmada applies Karmada's built-in Retain rules, which Karmada skips for a kind that a
// webhook is registered for.
func retainAsKarmada(r Retained, observed Object) (Retained, error) {
	keep := func(reason string, path ...string) {
		if members := observed.Get(path...); !members.Equal(r.Object.Get(path...)) {
			r.Object, r.Changes = r.Object.With(members, path...), append(r.Changes, Change{Key: tree.Pointer(path), Action: Kept, Reason: reason})
		}
	}
	switch label, _ := r.Object.Label(karmadakeys.RetainReplicas); {
	case isServiceAccountToken(r.Object) && observed.Get("data").Exists():
		r.Changes = nil // The member's data replaces whatever the merge decided.
		keep("the member issues the token", "data")
	case label == "true" && r.Object.GroupVersionKind() == schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}:
		if !observed.Get("spec", "replicas").Exists() {
			return Retained{}, errors.New("label " + karmadakeys.RetainReplicas + ": the member's copy has no spec.replicas")
		}
		keep("the label retain-replicas gives it to the member", "spec", "replicas")
	}
	return r, nil
}

// isServiceAccountToken reports whether o is a Secret whose data each member fills in itself.
func isServiceAccountToken(o Object) bool {
	return IsSecret(o.GroupVersionKind()) && o.Get("type").Text() == "kubernetes.io/service-account-token"
}

const fluxSuspend = "a member's spec.suspend would be reverted"

// notReproduced says what breaks without Karmada's own Retain, for the kinds that have one.
var notReproduced = map[schema.GroupKind]string{
	{Kind: "Service"}:                                             "updates would drop the member's clusterIP and healthCheckNodePort",
	{Kind: "ServiceAccount"}:                                      "the secrets that a member adds would be removed again and again",
	{Kind: "Pod"}:                                                 "updates would fail on the nodeName, service account and volumes that the member sets",
	{Kind: "PersistentVolume"}:                                    "updates would drop the member's claimRef",
	{Kind: "PersistentVolumeClaim"}:                               "updates would fail on the volumeName that the member sets",
	{Group: "batch", Kind: "Job"}:                                 "updates would fail on the selector and labels that the member generates",
	{Group: "argoproj.io", Kind: "Workflow"}:                      "a member's spec.suspend and status would be reverted",
	{Group: "apps.kruise.io", Kind: "BroadcastJob"}:               "the Pod labels that the member generates would be reverted",
	{Group: "apps.kruise.io", Kind: "SidecarSet"}:                 "what the member's Kruise fills in would be reverted",
	{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}: fluxSuspend,
	{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}:        fluxSuspend,
	{Group: "source.toolkit.fluxcd.io", Kind: "GitRepository"}:    fluxSuspend,
	{Group: "source.toolkit.fluxcd.io", Kind: "OCIRepository"}:    fluxSuspend,
	{Group: "source.toolkit.fluxcd.io", Kind: "HelmRepository"}:   fluxSuspend,
	{Group: "source.toolkit.fluxcd.io", Kind: "HelmChart"}:        fluxSuspend,
	{Group: "source.toolkit.fluxcd.io", Kind: "Bucket"}:           fluxSuspend,
}

// Displaces says what would break if Retain were registered for a kind, because Karmada has a rule of
// its own for it that the built-in hook does not reproduce. It returns "" if nothing would.
func Displaces(kind schema.GroupVersionKind) string { return notReproduced[kind.GroupKind()] }
