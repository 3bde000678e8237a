// Package admit decides how a Work is stored: stamped with its base, and held while it is paused.
package admit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

var (
	manifestsPath = []string{"spec", "workload", "manifests"}
	suspendPath   = []string{"spec", "suspendDispatching"}
	preservePath  = []string{"spec", "preserveResourcesOnDeletion"}
	heldLabelPath = []string{"metadata", "labels", karmada.LabelHeld}
	heldPath      = []string{"metadata", "annotations", karmada.AnnotationHeld}
)

// Write returns the Work to store when incoming is written over stored, which is absent for a new
// Work. Admitting the result again changes nothing.
func Write(ctx context.Context, hooks interpreter.PausedHook, stored, incoming tree.Value) (tree.Value, error) {
	if incoming.Kind() != tree.Map {
		return tree.Value{}, errors.New("the request has no Work")
	}
	if isTerminating(incoming) {
		return incoming, nil
	}
	work, err := write(ctx, hooks, stored, incoming)
	if err != nil && stored.Exists() && stored.Get("spec").Equal(incoming.Get("spec")) {
		// Nothing can reach the member, and a label or finalizer must not wait for a mistake's repair.
		return incoming, nil
	}
	return work, err
}

func write(ctx context.Context, hooks interpreter.PausedHook, stored, incoming tree.Value) (tree.Value, error) {
	manifests, err := manifestsOf(incoming)
	if err != nil {
		return tree.Value{}, err
	}
	pause, err := pauseOf(ctx, hooks, incoming, manifests)
	if err != nil {
		return tree.Value{}, err
	}
	if pause.Paused {
		return hold(ctx, stored, incoming, manifests[0], pause)
	}
	stamped := make([]tree.Value, len(manifests))
	for i, manifest := range manifests {
		// A stored manifest that is absent or no object only has no text to keep.
		earlier, _ := interpreter.NewObject(stored.Get(manifestsPath...).Get(strconv.Itoa(i)))
		if manifest, err = interpreter.Restamp(earlier, manifest); err != nil {
			return tree.Value{}, err
		}
		stamped[i] = manifest.Get()
	}
	if len(stamped) > 0 {
		incoming = incoming.With(sharingOneWork(stamped), manifestsPath...)
	}
	if !incoming.Get("metadata", "annotations", karmada.AnnotationRemovalHeld).Exists() {
		incoming = incoming.Without(heldLabelPath...)
	}
	return incoming.Without(heldPath...), nil
}

func hold(ctx context.Context, stored, incoming tree.Value, manifest interpreter.Object, pause interpreter.Pause) (tree.Value, error) {
	kept := stored.Get(manifestsPath...).Items()
	if len(kept) == 0 {
		kept = incoming.Get(manifestsPath...).Items()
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
	work := incoming.With(sharingOneWork(kept), manifestsPath...)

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
	record := karmada.Hold{New: isNew, Until: pause.Until, ByHook: !labelled.Paused}
	record.Reason, _ = held.Annotation(interpreter.AnnotationPauseReason)
	record.Waiting = waiting || isNew || !work.Without(manifestsPath...).Equal(incoming.Without(manifestsPath...))
	// A manifest that needs no change is Holdfast's own output, and says nothing new about what waits.
	// One that only gets its text is that of an earlier release.
	earlier := karmada.ParseHold(incoming.Get(heldPath...).Text())
	if earlier != nil && interpreter.WithoutBaseText(held).Get().Equal(interpreter.WithoutBaseText(manifest).Get()) {
		record.Waiting, record.ByHook, record.Until = record.Waiting || earlier.Waiting, earlier.ByHook, earlier.Until
	}
	return work.With(tree.NewString("true"), heldLabelPath...).With(tree.NewString(record.Encode()), heldPath...), nil
}

// sharingOneWork lists a Work's manifests. Stamp sizes the text for a manifest that has a Work to
// itself, as Karmada's do. Several go without it if together they come near etcd's limit.
func sharingOneWork(manifests []tree.Value) tree.Value {
	const maxTogether = 1 << 20
	if list := tree.NewList(manifests...); len(manifests) == 1 || len(list.AppendJSON(nil)) <= maxTogether {
		return list
	}
	bare := slices.Clone(manifests)
	for i, item := range bare {
		if manifest, err := interpreter.NewObject(item); err == nil {
			bare[i] = interpreter.WithoutBaseText(manifest).Get()
		}
	}
	return tree.NewList(bare...)
}

func neverDispatched(stored tree.Value) bool {
	if !stored.Exists() {
		return true
	}
	record := karmada.ParseHold(stored.Get(heldPath...).Text())
	return record != nil && (record.New || record.Version == 0 && stored.Get(suspendPath...).IsTrue())
}

// PauseOf returns a stored Work's manifest, and what the hooks say of it.
func PauseOf(ctx context.Context, hooks interpreter.PausedHook, work tree.Value) (interpreter.Object, interpreter.Pause, error) {
	manifests, err := manifestsOf(work)
	if len(manifests) == 0 {
		return interpreter.Object{}, interpreter.Pause{}, err
	}
	pause, err := pauseOf(ctx, hooks, work, manifests)
	return manifests[0], pause, err
}

func pauseOf(ctx context.Context, hooks interpreter.PausedHook, work tree.Value, manifests []interpreter.Object) (interpreter.Pause, error) {
	if len(manifests) == 0 || !Holdable(work) {
		return interpreter.Pause{}, nil
	}
	return hooks.Paused(ctx, manifests[0])
}

// Holdable reports whether a pause can apply to a Work: it has a binding and is not terminating.
func Holdable(work tree.Value) bool {
	annotations := work.Get("metadata", "annotations")
	return !isTerminating(work) &&
		(annotations.Get(karmadakeys.BindingName).Exists() || annotations.Get(karmadakeys.ClusterBindingName).Exists())
}

func isTerminating(work tree.Value) bool {
	return work.Get("metadata", "deletionTimestamp").Text() != ""
}

func manifestsOf(work tree.Value) ([]interpreter.Object, error) {
	items := work.Get(manifestsPath...).Items()
	manifests := make([]interpreter.Object, len(items))
	for i, item := range items {
		var err error
		if manifests[i], err = interpreter.NewObject(item); err != nil {
			return nil, fmt.Errorf("manifest %d: %w", i, err)
		}
	}
	return manifests, nil
}
