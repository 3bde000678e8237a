// Package admit decides how a Work is stored: stamped with its base, and held while it is paused.
package admit

import (
	"context"
	"errors"
	"strconv"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
	"holdfast.dev/holdfast/webhook/internal/pause"
	"holdfast.dev/holdfast/webhook/internal/works"
)

// Write returns the Work to store when incoming is written over stored, which is absent for a new
// Work. Admitting the result again changes nothing.
func Write(ctx context.Context, hooks interpreter.PausedHook, stored, incoming tree.Value) (tree.Value, error) {
	if incoming.Kind() != tree.Map {
		return tree.Value{}, errors.New("the request has no Work")
	}
	if works.IsTerminating(incoming) {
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
	manifest, paused, err := pause.Of(ctx, hooks, incoming)
	if err != nil {
		return tree.Value{}, err
	}
	if paused.Paused {
		return pause.Hold(ctx, stored, incoming, manifest, paused)
	}
	return stamp(stored, pause.Release(incoming))
}

func stamp(stored, incoming tree.Value) (tree.Value, error) {
	manifests, err := works.Manifests(incoming)
	if len(manifests) == 0 {
		return incoming, err
	}
	stamped := make([]tree.Value, len(manifests))
	for i, manifest := range manifests {
		// A stored manifest that is absent or no object only has no text to keep.
		earlier, _ := interpreter.NewObject(stored.Get(works.ManifestsPath...).Get(strconv.Itoa(i)))
		if manifest, err = interpreter.Restamp(earlier, manifest); err != nil {
			return tree.Value{}, err
		}
		stamped[i] = manifest.Get()
	}
	return works.WithManifests(incoming, stamped), nil
}
