package bypass

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"holdfast.dev/holdfast/internal/crds"
	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter/tree"
)

// mayHaveNulls reports whether null can be a value in objects of a kind, or whether that is not known.
// Karmada drops it before a script sees the object, so only the schema can tell.
func mayHaveNulls(ctx context.Context, client *karmada.Client, kind schema.GroupVersionKind) (bool, error) {
	if scheme.Scheme.Recognizes(kind) {
		return slices.Contains(freeForm, kind.Kind), nil
	}
	crd, err := crds.Of(ctx, client, kind)
	if meta.IsNoMatchError(err) || apierrors.IsForbidden(err) {
		return true, nil
	} else if crd == nil {
		return true, err
	}
	for _, version := range crd.Get("spec", "versions").Items() {
		if root := version.Get("schema", "openAPIV3Schema"); version.Get("name").Text() == kind.Version && root.Exists() {
			// Karmada sends no status to a member.
			return crd.Get("spec", "preserveUnknownFields").IsTrue() || allowsNull(root.With(tree.NewMap(nil), "properties", "status")), nil
		}
	}
	return true, nil
}

// freeForm are Kubernetes' own kinds that carry any JSON.
var freeForm = []string{"ControllerRevision", "DeviceClass", "ResourceClaim", "ResourceClaimTemplate"}

func allowsNull(s tree.Value) bool {
	if !s.Exists() {
		return false
	}
	if s.IsTrue() || s.Get("nullable").IsTrue() || s.Get("x-kubernetes-preserve-unknown-fields").IsTrue() {
		return true
	}
	for _, property := range s.Get("properties").Fields() {
		if allowsNull(property) {
			return true
		}
	}
	return allowsNull(s.Get("items")) || allowsNull(s.Get("additionalProperties"))
}
