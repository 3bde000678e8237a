package fleet

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"holdfast.dev/holdfast/internal/karmada"
)

// AllActivePauses returns the Pauses of every namespace and the ClusterPauses that have not ended.
// Where a CRD is missing there are none of its kind.
func AllActivePauses(ctx context.Context, client *karmada.Client) ([]*karmada.Pause, error) {
	var active []*karmada.Pause
	for _, resource := range []schema.GroupVersionResource{karmada.ClusterPauses, karmada.Pauses} {
		err := karmada.List(ctx, client, karmada.Query{Resource: resource}, func(p *karmada.Pause) error {
			if p.IsActive(time.Now()) {
				active = append(active, p)
			}
			return nil
		})
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return active, nil
}
