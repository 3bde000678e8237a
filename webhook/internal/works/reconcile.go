package works

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
	"holdfast.dev/holdfast/webhook/internal/events"
)

// reconcile brings a binding's marks up to date, and wakes Karmada if a hold has outlived its cause.
func (k *Keeper) reconcile(ctx context.Context, ref karmada.Ref) error {
	works := k.index.find(byBinding, ref.String())
	if len(works) == 0 {
		return nil
	}
	s, err := k.source(ctx, ref)
	if s == nil {
		return err
	}
	pause, err := k.hooks.Paused(ctx, s.template)
	if err != nil {
		return err
	}
	var kept []*entry
	for _, e := range works {
		hold, err := k.markRemoval(ctx, e, s)
		if err != nil {
			return err
		}
		if hold != nil {
			kept = append(kept, e)
			k.raise(s, e, "RemovalHeld", fmt.Sprintf("Cluster %s left the placement, but keeps its copy: %s", e.cluster(), hold.Reason))
		} else if e.held != nil && e.held.Waiting {
			k.raise(s, e, "ChangeHeld", fmt.Sprintf("A change for cluster %s waits for the end of the pause", e.cluster()))
		}
	}
	if err := k.pin(ctx, s, kept, pause); err != nil {
		return err
	}
	switch {
	case pause.Paused && kept != nil:
		return k.once(s, works, func() error { return k.relay(ctx, s, works, pause) })
	case pause.Paused:
		return nil
	// Karmada no longer watches the template of a dependency that only a pin keeps.
	case s.binding.Pinned() != nil || slices.ContainsFunc(works, func(e *entry) bool { return e.held != nil }):
		return k.once(s, works, func() error { return k.client.Wake(ctx, s.binding) })
	default:
		return nil
	}
}

func (k *Keeper) raise(s *source, e *entry, reason, message string) {
	k.events.Raise(events.Event{
		About: s.binding.Spec.Resource, Reason: reason, Message: message, Occasion: fmt.Sprint(e.UID, e.Generation),
	})
}

// once acts unless it has done so for the same state.
func (k *Keeper) once(s *source, works []*entry, act func() error) error {
	var generations int64
	var round time.Time
	for _, e := range works {
		generations += e.Generation
		switch now := time.Now(); {
		case e.held == nil:
		case now.After(e.held.Until) && now.Sub(e.held.Until) < time.Minute: // The replica that was asked may have a slow clock.
			round = now.Truncate(time.Second)
		case e.held.ByHook && round.IsZero(): // Only asking again tells whether a hook has changed its mind.
			round = now.Truncate(30 * time.Second)
		}
	}
	state := fmt.Sprint(s.template.Get("metadata", "resourceVersion").Text(), s.binding.Spec.PreserveResourcesOnDeletion, generations, round)
	if last, _ := k.done.Get(s.binding.UID); last == state {
		return nil
	}
	if err := act(); err != nil {
		return err
	}
	k.done.Add(s.binding.UID, state)
	return nil
}

// markRemoval records on a Work whether its deletion is being refused, so that the refusal can be
// seen, and is followed up after a restart.
func (k *Keeper) markRemoval(ctx context.Context, e *entry, s *source) (hold *karmada.Hold, err error) {
	if !s.binding.Targets(e.cluster()) {
		if hold, err = k.removalHold(ctx, e, s); err != nil {
			return nil, err
		}
	}
	if hold.Encode() == e.removal.Encode() {
		return hold, nil
	}
	markPath := []string{"metadata", "annotations", karmada.AnnotationRemovalHeld}
	patch := tree.Value{}.With(tree.NewString(hold.Encode()), markPath...).With(tree.NewString("true"), "metadata", "labels", karmada.LabelHeld)
	if hold == nil {
		patch = tree.Value{}.With(tree.NewNull(), markPath...) // Admission knows whether the label stays.
		// Karmada's own retries may have backed off to 1000 s by now.
		if err := k.client.Release(ctx, s.binding, e.cluster()); err != nil {
			return nil, err
		}
	}
	_, err = k.client.Patch(ctx, e.ref(), patch)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return hold, err
}

// relay takes to the Works what may pass a pause. Karmada would, but it writes no Work of a binding
// while the deletion of one is refused.
func (k *Keeper) relay(ctx context.Context, s *source, works []*entry, pause interpreter.Pause) error {
	for _, e := range works {
		work, err := karmada.Find[karmada.Work](ctx, k.client, e.ref())
		if err != nil {
			return err
		}
		if work == nil || work.DeletionTimestamp != nil {
			continue
		}
		stored, err := work.Manifest()
		if err != nil {
			return err
		}
		held, _, err := interpreter.Hold(stored, s.template, pause)
		if err != nil {
			return err
		}
		var patch tree.Value
		if !held.Get().Equal(stored.Get()) {
			patch = patch.With(tree.NewList(held.Get()), "spec", "workload", "manifests")
		}
		if preserved := work.Spec.PreserveResourcesOnDeletion; s.binding.Spec.PreserveResourcesOnDeletion && (preserved == nil || !*preserved) {
			patch = patch.With(tree.NewBool(true), "spec", "preserveResourcesOnDeletion")
		}
		if patch.Exists() {
			if _, err := k.client.Patch(ctx, e.ref(), patch.With(tree.NewString(work.ResourceVersion), "metadata", "resourceVersion")); err != nil {
				return err
			}
		}
	}
	return nil
}
