package pause

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/cache"

	"holdfast.dev/holdfast/internal/karmada"
)

// This file is for the tests, which are in another package because karmadatest imports this one.

// Reconcile reconciles a binding once, and returns when to come back.
func (r *Reconciler) Reconcile(ctx context.Context, binding karmada.Ref) (time.Duration, error) {
	return r.reconcile(ctx, binding)
}

// Inform is Run without its workers. Run may be called as well, since an informer starts only once.
func (r *Reconciler) Inform(ctx context.Context) {
	var running sync.WaitGroup
	for _, informer := range r.informers() {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	running.Wait()
}

// WatchKind watches the kind of a template, as a worker does when it first meets one.
func (r *Reconciler) WatchKind(ctx context.Context, of karmada.Template) error {
	return r.templates.watch(ctx, of)
}

// SeenVersion returns the resourceVersion that the caches have of an object, or "".
func (r *Reconciler) SeenVersion(of karmada.Template) string {
	var informer cache.SharedIndexInformer
	switch of.Kind {
	case "Work":
		if w := r.Index.Get(of.Namespace, of.Name); w != nil {
			return w.ResourceVersion
		}
		return ""
	case "ResourceBinding":
		informer = r.bindings.namespaced
	case "Pause", "ClusterPause":
		informer = r.resources.informerFor(of.Namespace)
	default:
		if t := r.templates.get(of); t != nil && r.templates.isSuspect(of.Binding()) == (t.signs != "") {
			return t.ResourceVersion
		}
		return ""
	}
	object, _, _ := informer.GetStore().GetByKey(cache.NewObjectName(of.Namespace, of.Name).String())
	if metadata, err := meta.Accessor(object); err == nil {
		return metadata.GetResourceVersion()
	}
	return ""
}
