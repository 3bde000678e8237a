package karmada

import (
	"context"
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"holdfast.dev/holdfast/interpreter/tree"
)

// Wake has Karmada sync a binding, and so write its Works again. Karmada does that only when the spec
// changes, so Wake changes spec.resource.resourceVersion, which nothing reads.
func (c *Client) Wake(ctx context.Context, b *Binding) error {
	return c.patchBinding(ctx, b, tree.Value{}.With(tree.NewString(b.ResourceVersion), "spec", "resource", "resourceVersion"))
}

// Pinned returns the clusters in which Holdfast keeps a binding's Works. A pin is an entry in
// requiredBy that names the binding itself: Karmada honours it, and never writes one.
func (b *Binding) Pinned() []string {
	var clusters []string
	if i := slices.IndexFunc(b.Spec.RequiredBy, b.isPin); i >= 0 {
		for _, target := range b.Spec.RequiredBy[i].Clusters {
			clusters = append(clusters, target.Name)
		}
	}
	return clusters
}

func (b *Binding) isPin(p Parent) bool { return p.Namespace == b.Namespace && p.Name == b.Name }

// Pin makes the clusters the binding's only pinned ones. With preserve it also sets
// preserveResourcesOnDeletion, which Karmada takes from a binding that has lost its parents.
func (c *Client) Pin(ctx context.Context, b *Binding, clusters []string, preserve bool) error {
	parents := slices.DeleteFunc(slices.Clone(b.Spec.RequiredBy), b.isPin)
	if len(clusters) > 0 {
		pin := Parent{Namespace: b.Namespace, Name: b.Name}
		for _, name := range clusters {
			pin.Clusters = append(pin.Clusters, Target{Name: name})
		}
		parents = append(parents, pin)
	}
	text, err := json.Marshal(parents)
	if err != nil {
		return err
	}
	list, err := tree.Parse(text)
	if err != nil {
		return err
	}
	patch := tree.Value{}.With(list, "spec", "requiredBy").With(tree.NewString(b.ResourceVersion), "metadata", "resourceVersion")
	if preserve {
		patch = patch.With(tree.NewBool(true), "spec", "preserveResourcesOnDeletion")
	}
	return c.patchBinding(ctx, b, patch)
}

// Release has Karmada try again to delete a binding's Work in a cluster.
func (c *Client) Release(ctx context.Context, b *Binding, cluster string) error {
	pinned := b.Pinned()
	if i := slices.Index(pinned, cluster); i >= 0 {
		return c.Pin(ctx, b, slices.Delete(pinned, i, i+1), false)
	}
	return c.Wake(ctx, b)
}

// patchBinding patches a binding, and brings b up to date.
func (c *Client) patchBinding(ctx context.Context, b *Binding, patch tree.Value) error {
	stored, err := c.Patch(ctx, b.Ref(), patch)
	if err != nil {
		return err
	}
	*b = Binding{}
	return json.Unmarshal(stored.AppendJSON(nil), b)
}

// Reapply has Karmada apply a Work again, and so ask Retain. It does that only when the spec changes,
// so this flips suspendDispatching between false and absent, which mean the same.
func (c *Client) Reapply(ctx context.Context, work *Work) error {
	return RetryRace(func() error {
		if work.DeletionTimestamp != nil || work.Spec.SuspendDispatching != nil && *work.Spec.SuspendDispatching {
			return nil
		}
		flipped := tree.NewNull()
		if work.Spec.SuspendDispatching == nil {
			flipped = tree.NewBool(false)
		}
		patch := tree.Value{}.With(flipped, "spec", "suspendDispatching").With(tree.NewString(work.ResourceVersion), "metadata", "resourceVersion")
		_, err := c.Patch(ctx, work.Ref(), patch)
		if apierrors.IsConflict(err) {
			current, getErr := Get[Work](ctx, c, work.Ref())
			if getErr != nil {
				return getErr
			}
			work = current
		}
		return err
	})
}
