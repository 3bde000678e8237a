package pause

import (
	"context"
	"fmt"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
	"holdfast.dev/holdfast/webhook/internal/works"
)

var (
	suspendPath   = []string{"spec", "suspendDispatching"}
	preservePath  = []string{"spec", "preserveResourcesOnDeletion"}
	heldLabelPath = []string{"metadata", "labels", karmada.LabelHeld}
	heldPath      = []string{"metadata", "annotations", karmada.AnnotationHeld}
)

// Of returns a Work's manifest, and what the hooks say of it. A Work that cannot be held is never paused.
func Of(ctx context.Context, hooks interpreter.PausedHook, work tree.Value) (interpreter.Object, interpreter.Pause, error) {
	manifests, err := works.Manifests(work)
	if len(manifests) == 0 {
		return interpreter.Object{}, interpreter.Pause{}, err
	}
	if !CanHold(work) {
		return manifests[0], interpreter.Pause{}, nil
	}
	pause, err := hooks.Paused(ctx, manifests[0])
	return manifests[0], pause, err
}

// CanHold reports whether a pause can apply to a Work: it has a binding and is not terminating.
func CanHold(work tree.Value) bool {
	annotations := work.Get("metadata", "annotations")
	return !works.IsTerminating(work) &&
		(annotations.Get(karmadakeys.BindingName).Exists() || annotations.Get(karmadakeys.ClusterBindingName).Exists())
}

// Hold returns the Work to store when incoming, whose manifest is paused, is written over stored.
func Hold(ctx context.Context, stored, incoming tree.Value, manifest interpreter.Object, pause interpreter.Pause) (tree.Value, error) {
	kept := stored.Get(works.ManifestsPath...).Items()
	if len(kept) == 0 {
		kept = incoming.Get(works.ManifestsPath...).Items()
	}
	first, err := interpreter.NewObject(kept[0])
	if err != nil {
		return tree.Value{}, fmt.Errorf("the stored manifest: %w", err)
	}
	held, waiting, err := interpreter.Hold(first, manifest, pause)
	if err != nil {
		return tree.Value{}, err
	}
	kept[0] = held.Get()
	work := works.WithManifests(incoming, kept)

	isNew := neverDispatched(stored)
	if isNew || stored.Get(suspendPath...).IsTrue() {
		work = work.With(tree.NewBool(true), suspendPath...)
	}
	switch {
	case isNew && incoming.Get(preservePath...).IsTrue():
		// Deleting such a Work would write its manifest over a member's own object, or never end.
		work = work.Without(preservePath...)
	case !isNew && stored.Get(preservePath...).IsTrue():
		work = work.With(tree.NewBool(true), preservePath...)
	}

	labelled, _ := interpreter.Builtin{}.Paused(ctx, manifest)
	mark := karmada.Mark{New: isNew, Until: pause.Until, ByHook: !labelled.Paused}
	mark.Reason, _ = held.Annotation(interpreter.AnnotationPauseReason)
	mark.Waiting = waiting || isNew || !work.Without(works.ManifestsPath...).Equal(incoming.Without(works.ManifestsPath...))
	// A manifest that needs no change is Holdfast's own output, and says nothing new about what waits.
	// One that only gets its text is that of an earlier release.
	earlier := karmada.ParseMark(incoming.Get(heldPath...).Text())
	if earlier != nil && interpreter.WithoutBaseText(held).Get().Equal(interpreter.WithoutBaseText(manifest).Get()) {
		mark.Waiting, mark.ByHook, mark.Until = mark.Waiting || earlier.Waiting, earlier.ByHook, earlier.Until
	}
	return work.With(tree.NewString("true"), heldLabelPath...).With(tree.NewString(mark.Encode()), heldPath...), nil
}

// Release takes the mark off a Work that is not paused. The label stays while its removal is held.
func Release(work tree.Value) tree.Value {
	if !work.Get("metadata", "annotations", karmada.AnnotationRemovalHeld).Exists() {
		work = work.Without(heldLabelPath...)
	}
	return work.Without(heldPath...)
}

func neverDispatched(stored tree.Value) bool {
	if !stored.Exists() {
		return true
	}
	mark := karmada.ParseMark(stored.Get(heldPath...).Text())
	return mark != nil && (mark.New || mark.Version == 0 && stored.Get(suspendPath...).IsTrue())
}
