package works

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
)

var (
	// ErrUnknownWork means that no such Work is stored, so the request is not the API server's.
	ErrUnknownWork = errors.New("no such Work is stored")
	// ErrNoAccess means that Karmada cannot be read, as against a slow answer or a hook that failed.
	ErrNoAccess = errors.New("cannot tell whether the object is paused")

	errBusy = errors.New("too many deletions of Works that are not known yet; try again")
)

// Deletion returns the hold that keeps a Work from being deleted, or nil.
//
// It decides from the live template. A refusal stops the whole binding, so the news of a resume
// would never reach the Work; and Karmada may delete a Work before it has written the pause to it.
func (k *Keeper) Deletion(ctx context.Context, work tree.Value, dryRun bool) (*karmada.Hold, error) {
	e, err := k.stored(ctx, work.Get("metadata"))
	if err != nil || e.binding.Name == "" {
		return nil, err
	}
	madeFrom := work.Get("spec", "workload", "manifests", "0", "metadata", "annotations", karmadakeys.TemplateUID).Text()
	s, err := k.source(ctx, e.binding)
	if s == nil || madeFrom != "" && madeFrom != s.template.Get("metadata", "uid").Text() {
		return nil, err
	}
	hold, err := k.removalHold(ctx, e, s)
	if hold != nil && !dryRun {
		k.queue.Add(job{binding: e.binding, refused: true})
	}
	return hold, err
}

// stored finds the Work that a request is about. Its UID cannot be guessed, so that a stranger's
// request learns nothing, and causes at most a rationed look-up.
func (k *Keeper) stored(ctx context.Context, metadata tree.Value) (*entry, error) {
	ref := karmada.Ref{Resource: karmada.Works, Namespace: metadata.Get("namespace").Text(), Name: metadata.Get("name").Text()}
	uid := types.UID(metadata.Get("uid").Text())
	if e := k.index.get(ref.Namespace, ref.Name); e != nil && e.UID == uid {
		return e, nil
	}
	if !k.strangers.Allow() {
		return nil, errBusy
	}
	if ref.Name == "" {
		return nil, ErrUnknownWork
	}
	work, err := karmada.Find[metav1.PartialObjectMetadata](ctx, k.client, ref)
	if err != nil {
		return nil, lookUp(err)
	}
	if work == nil || work.UID != uid {
		return nil, ErrUnknownWork
	}
	return newEntry(&work.ObjectMeta), nil
}

// A source is where Works come from.
type source struct {
	binding  *karmada.Binding
	template interpreter.Object
}

// source returns nil if the binding or its template is going or gone. Holding its Works then would
// block the deletion for ever.
func (k *Keeper) source(ctx context.Context, ref karmada.Ref) (*source, error) {
	binding, err := karmada.Find[karmada.Binding](ctx, k.client, ref)
	if binding == nil || binding.DeletionTimestamp != nil {
		return nil, lookUp(err)
	}
	template, err := k.client.LiveTemplate(ctx, binding.Spec.Resource)
	if template == nil {
		return nil, lookUp(err)
	}
	return &source{binding, *template}, nil
}

func (k *Keeper) removalHold(ctx context.Context, e *entry, s *source) (*karmada.Hold, error) {
	hold, err := k.templateHold(ctx, s)
	if hold == nil && err == nil {
		hold, err = k.parentHold(ctx, e, s)
	}
	if (hold != nil || err != nil) && k.clusterIsLeaving(ctx, e) {
		return nil, nil
	}
	return hold, err
}

func (k *Keeper) templateHold(ctx context.Context, s *source) (*karmada.Hold, error) {
	pause, err := k.hooks.Paused(ctx, s.template)
	if !pause.Paused {
		return nil, err
	}
	return HoldFor(s.template.String(), pause), nil
}

// HoldFor returns the hold on a removal that an object's pause causes.
func HoldFor(object string, pause interpreter.Pause) *karmada.Hold {
	hold := &karmada.Hold{Version: 1, Reason: object + " is paused", Until: pause.Until, Waiting: true}
	if pause.Reason != "" {
		hold.Reason += fmt.Sprintf(" (%.512s)", pause.Reason)
	}
	return hold
}

// clusterIsLeaving says no when in doubt: the deletion of the namespace will come anyway.
func (k *Keeper) clusterIsLeaving(ctx context.Context, e *entry) bool {
	for _, ref := range []karmada.Ref{
		{Resource: karmada.Namespaces, Name: e.Namespace},
		{Resource: karmada.Clusters, Name: e.cluster()},
	} {
		if object, _ := karmada.Find[metav1.PartialObjectMetadata](ctx, k.client, ref); object != nil && object.DeletionTimestamp != nil {
			return true
		}
	}
	return false
}

// lookUp marks an error that another try will not cure.
func lookUp(err error) error {
	if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsServiceUnavailable(err) || utilnet.IsConnectionRefused(err) {
		return fmt.Errorf("%w: %w", ErrNoAccess, err)
	}
	return err
}
