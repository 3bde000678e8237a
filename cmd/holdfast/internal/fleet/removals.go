package fleet

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"holdfast.dev/holdfast/internal/karmada"
)

// unremoved returns the Works of a scope that are being deleted, or whose cluster has left the placement.
func unremoved(ctx context.Context, client *karmada.Client, s Scope) (late []string, err error) {
	covers := s.resource()
	bindings := map[karmada.Ref]*karmada.Binding{}
	query := karmada.Query{Resource: karmada.Works, MetadataOnly: true}
	keep := func(b *karmada.Binding) error {
		bindings[b.Ref()] = b
		return nil
	}
	switch ref := covers.Binding(); {
	case s.Wide && ref.Namespace == "":
		err = client.ListBindings(ctx, keep)
	case s.Wide || s.Binding != nil:
		err = karmada.List(ctx, client, karmada.Query{Resource: ref.Resource, Namespace: ref.Namespace, Name: ref.Name}, keep)
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	} else if !s.Wide {
		query.LabelSelector = s.Binding.WorkSelector()
	}
	err = karmada.List(ctx, client, query, func(work *metav1.PartialObjectMetadata) error {
		ref, cluster := karmada.BindingOf(work.Annotations), karmada.ClusterOf(work.Namespace)
		if b := bindings[ref]; b != nil && covers.Covers(ref, cluster) &&
			(work.DeletionTimestamp != nil || !b.Targets(cluster) && work.Labels[karmada.LabelHeld] == "") {
			late = append(late, fmt.Sprintf("the removal of %s from %s", b.Spec.Resource, cluster))
		}
		return nil
	})
	return late, err
}
