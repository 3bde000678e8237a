package pause

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
	"holdfast.dev/holdfast/webhook/internal/works"
)

var (
	// errUnknownWork means that no such Work is stored, so the request is not the API server's.
	errUnknownWork = errors.New("no such Work is stored")
	// errNoAccess means that Karmada cannot be read, as against a slow answer or a hook that failed.
	errNoAccess = errors.New("cannot tell whether the object is paused")

	errBusy = errors.New("too many deletions of Works that are not known yet; try again")
)

// Deletion returns the mark of the pause that keeps a Work from being deleted, or nil.
//
// If Karmada cannot be read, a Work that shows no sign of Holdfast goes ahead, as it would if the
// server were down.
func (r *Reconciler) Deletion(ctx context.Context, work tree.Value, dryRun bool) (*karmada.Mark, error) {
	switch mark, err := r.deletionByTemplate(ctx, work, dryRun); {
	case errors.Is(err, errUnknownWork):
		return DeletionByManifest(ctx, r.hooks, work)
	case errors.Is(err, errNoAccess) && !r.failsClosed(ctx, work):
		r.log.Warn("a deletion goes ahead unchecked", "error", err)
		return nil, nil
	default:
		return mark, err
	}
}

// DeletionByManifest decides from the request alone, for a server that has no Karmada to ask.
func DeletionByManifest(ctx context.Context, hooks interpreter.PausedHook, work tree.Value) (*karmada.Mark, error) {
	manifest, pause, err := Of(ctx, hooks, work)
	if !pause.Paused {
		return nil, err
	}
	return markFor(manifest.String(), pause), nil
}

// failsClosed reports whether a Work is one of those that wait while the server is down.
func (r *Reconciler) failsClosed(ctx context.Context, work tree.Value) bool {
	manifest, pause, err := Of(ctx, r.hooks, work)
	_, isStamped := manifest.Annotation(interpreter.AnnotationBase)
	return err != nil || pause.Paused || isStamped || interpreter.OptsIn(manifest) ||
		work.Get("metadata", "annotations", karmada.AnnotationRemovalHeld).Exists()
}

// deletionByTemplate asks the live template, not the Work. While a deletion is refused Karmada writes
// no Work of that binding, so none would show the resume; and Karmada may delete a Work before it has
// written the pause to it.
func (r *Reconciler) deletionByTemplate(ctx context.Context, work tree.Value, dryRun bool) (*karmada.Mark, error) {
	w, err := r.stored(ctx, work.Get("metadata"))
	if err != nil || w.Binding.Name == "" {
		return nil, err
	}
	madeFrom := work.Get("spec", "workload", "manifests", "0", "metadata", "annotations", karmadakeys.TemplateUID).Text()
	s, err := r.source(ctx, w.Binding)
	if s == nil || madeFrom != "" && madeFrom != s.template.Get("metadata", "uid").Text() {
		return nil, err
	}
	mark, err := r.removalMark(ctx, w, s)
	if mark != nil && !dryRun {
		r.queue.Add(job{binding: w.Binding, refused: true})
	}
	return mark, err
}

// stored finds the Work that a request is about. Its UID cannot be guessed, so a request from
// anyone but the API server learns nothing, and causes at most a rate-limited look-up.
func (r *Reconciler) stored(ctx context.Context, metadata tree.Value) (*works.Work, error) {
	ref := karmada.Ref{Resource: karmada.Works, Namespace: metadata.Get("namespace").Text(), Name: metadata.Get("name").Text()}
	uid := types.UID(metadata.Get("uid").Text())
	if w := r.index.Get(ref.Namespace, ref.Name); w != nil && w.UID == uid {
		return w, nil
	}
	if !r.unknownWorks.Allow() {
		return nil, errBusy
	}
	if ref.Name == "" {
		return nil, errUnknownWork
	}
	work, err := karmada.Find[metav1.PartialObjectMetadata](ctx, r.client, ref)
	if err != nil {
		return nil, asNoAccess(err)
	}
	if work == nil || work.UID != uid {
		return nil, errUnknownWork
	}
	return works.New(&work.ObjectMeta), nil
}

// A source is where Works come from.
type source struct {
	binding  *karmada.Binding
	template interpreter.Object
}

// source returns nil if the binding or its template is going or gone. Holding its Works then would
// block the deletion for ever.
func (r *Reconciler) source(ctx context.Context, ref karmada.Ref) (*source, error) {
	binding, err := karmada.Find[karmada.Binding](ctx, r.client, ref)
	if binding == nil || binding.DeletionTimestamp != nil {
		return nil, asNoAccess(err)
	}
	template, err := r.client.LiveTemplate(ctx, binding.Spec.Resource)
	if template == nil {
		return nil, asNoAccess(err)
	}
	return &source{binding, *template}, nil
}

func (r *Reconciler) removalMark(ctx context.Context, w *works.Work, s *source) (*karmada.Mark, error) {
	mark, err := r.templateMark(ctx, s)
	if mark == nil && err == nil {
		mark, err = r.parentMark(ctx, w, s)
	}
	if (mark != nil || err != nil) && r.clusterIsLeaving(ctx, w) {
		return nil, nil
	}
	return mark, err
}

func (r *Reconciler) templateMark(ctx context.Context, s *source) (*karmada.Mark, error) {
	pause, err := r.hooks.Paused(ctx, s.template)
	if !pause.Paused {
		return nil, err
	}
	return markFor(s.template.String(), pause), nil
}

// markFor returns the mark of a removal that an object's pause holds.
func markFor(object string, pause interpreter.Pause) *karmada.Mark {
	mark := &karmada.Mark{Version: 1, Reason: object + " is paused", Until: pause.Until, Waiting: true}
	if pause.Reason != "" {
		mark.Reason += fmt.Sprintf(" (%.512s)", pause.Reason)
	}
	return mark
}

// clusterIsLeaving reports false if it cannot tell. Karmada deletes the cluster's namespace in the
// end, and the Works in it as a collection.
func (r *Reconciler) clusterIsLeaving(ctx context.Context, w *works.Work) bool {
	for _, ref := range []karmada.Ref{
		{Resource: karmada.Namespaces, Name: w.Namespace},
		{Resource: karmada.Clusters, Name: w.Cluster()},
	} {
		if object, _ := karmada.Find[metav1.PartialObjectMetadata](ctx, r.client, ref); object != nil && object.DeletionTimestamp != nil {
			return true
		}
	}
	return false
}

// asNoAccess wraps errNoAccess around an error that another try will not cure.
func asNoAccess(err error) error {
	if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsServiceUnavailable(err) || utilnet.IsConnectionRefused(err) {
		return fmt.Errorf("%w: %w", errNoAccess, err)
	}
	return err
}
