package pause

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
	"holdfast.dev/holdfast/webhook/internal/works"
)

// reconcile brings a binding's marks up to date, and when its pause has ended, changes the binding
// so that Karmada syncs it again.
func (r *Reconciler) reconcile(ctx context.Context, ref karmada.Ref) error {
	all := r.index.Of(ref)
	if len(all) == 0 {
		return nil
	}
	s, err := r.source(ctx, ref)
	if s == nil {
		return err
	}
	pause, err := r.hooks.Paused(ctx, s.template)
	if err != nil {
		return err
	}
	var kept []*works.Work
	for _, w := range all {
		mark, err := r.markRemoval(ctx, w, s)
		if err != nil {
			return err
		}
		if mark != nil {
			kept = append(kept, w)
			r.raise(s, w, "RemovalHeld", fmt.Sprintf("Cluster %s left the placement, but keeps its copy: %s", w.Cluster(), mark.Reason))
		} else if w.Held != nil && w.Held.Waiting {
			r.raise(s, w, "ChangeHeld", fmt.Sprintf("A change for cluster %s waits for the end of the pause", w.Cluster()))
		}
	}
	if err := r.pin(ctx, s, kept, pause); err != nil {
		return err
	}
	switch {
	case pause.Paused && kept != nil:
		return r.once(s, all, func() error { return r.copyAllowedChanges(ctx, s, all, pause) })
	case pause.Paused:
		return nil
	// Karmada no longer watches the template of a dependency that only a pin keeps.
	case s.binding.Pinned() != nil || slices.ContainsFunc(all, func(w *works.Work) bool { return w.Held != nil }):
		return r.once(s, all, func() error { return r.client.Wake(ctx, s.binding) })
	default:
		return nil
	}
}

func (r *Reconciler) raise(s *source, w *works.Work, reason, message string) {
	r.events.Raise(events.Event{
		About: s.binding.Spec.Resource, Reason: reason, Message: message, Occasion: fmt.Sprint(w.UID, w.Generation),
	})
}

// once calls act, unless it has done so for the same state of the template and the Works.
func (r *Reconciler) once(s *source, all []*works.Work, act func() error) error {
	var generations int64
	var round time.Time
	for _, w := range all {
		generations += w.Generation
		switch now := time.Now(); {
		case w.Held == nil:
		case now.After(w.Held.Until) && now.Sub(w.Held.Until) < time.Minute: // The replica that was asked may have a slow clock.
			round = now.Truncate(time.Second)
		case w.Held.ByHook && round.IsZero(): // Only asking again tells whether a hook has changed its mind.
			round = now.Truncate(30 * time.Second)
		}
	}
	state := fmt.Sprint(s.template.Get("metadata", "resourceVersion").Text(), s.binding.Spec.PreserveResourcesOnDeletion, generations, round)
	if last, _ := r.done.Get(s.binding.UID); last == state {
		return nil
	}
	if err := act(); err != nil {
		return err
	}
	r.done.Add(s.binding.UID, state)
	return nil
}

// markRemoval records on a Work whether its deletion is being refused, so that the refusal can be
// seen, and is followed up after a restart.
func (r *Reconciler) markRemoval(ctx context.Context, w *works.Work, s *source) (mark *karmada.Mark, err error) {
	if !s.binding.Targets(w.Cluster()) {
		if mark, err = r.removalMark(ctx, w, s); err != nil {
			return nil, err
		}
	}
	if mark.Encode() == w.Removal.Encode() {
		return mark, nil
	}
	markPath := []string{"metadata", "annotations", karmada.AnnotationRemovalHeld}
	patch := tree.Value{}.With(tree.NewString(mark.Encode()), markPath...).With(tree.NewString("true"), "metadata", "labels", karmada.LabelHeld)
	if mark == nil {
		patch = tree.Value{}.With(tree.NewNull(), markPath...) // Admission knows whether the label stays.
		// Karmada's own retries may have backed off to 1000 s by now.
		if err := r.client.Wake(ctx, s.binding); err != nil {
			return nil, err
		}
	}
	_, err = r.client.Patch(ctx, w.Ref(), patch)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return mark, err
}

// copyAllowedChanges copies the pause label, a new opt-in and preserveResourcesOnDeletion to held
// Works. Karmada cannot, while a refused deletion blocks their binding.
func (r *Reconciler) copyAllowedChanges(ctx context.Context, s *source, all []*works.Work, pause interpreter.Pause) error {
	for _, w := range all {
		work, err := karmada.Find[karmada.Work](ctx, r.client, w.Ref())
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
			if _, err := r.client.Patch(ctx, w.Ref(), patch.With(tree.NewString(work.ResourceVersion), "metadata", "resourceVersion")); err != nil {
				return err
			}
		}
	}
	return nil
}
