package pause

import (
	"context"

	"holdfast.dev/holdfast/internal/karmada"
)

// Reconcile is for the tests, which are in another package because karmadatest imports this one.
func (r *Reconciler) Reconcile(ctx context.Context, binding karmada.Ref) error {
	return r.reconcile(ctx, binding)
}

// RunWithoutPolling is Run with nothing to make up for a change that the Reconciler overlooks.
func (r *Reconciler) RunWithoutPolling(ctx context.Context) {
	context.AfterFunc(ctx, r.queue.ShutDown)
	for r.next(ctx) {
	}
}
