package works

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"holdfast.dev/holdfast/internal/karmada"
)

// Recover has Karmada repeat what may have failed while no server answered, which it would otherwise
// put off for up to 1000 s: the bindings that have changed since then, and the Works that could not be applied.
func (k *Keeper) Recover(ctx context.Context, since time.Time) error {
	var failure error
	note := func(err error) {
		if !isFinal(err) {
			failure = err
		}
	}
	err := karmada.List(ctx, k.client, karmada.Query{Resource: karmada.Works, PageSize: workPage}, func(work *karmada.Work) error {
		if applied := meta.FindStatusCondition(work.Status.Conditions, "Applied"); applied != nil && strings.Contains(applied.Message, "failed calling webhook") {
			note(k.client.Reapply(ctx, work))
		}
		return nil
	})
	return errors.Join(err, k.client.ListBindings(ctx, func(b *karmada.Binding) error {
		if slices.ContainsFunc(b.ManagedFields, func(write metav1.ManagedFieldsEntry) bool {
			return write.Subresource == "" && write.Time != nil && !write.Time.Time.Before(since)
		}) {
			note(k.client.Wake(ctx, b))
		}
		return nil
	}), failure)
}
