package interpreter

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Chain runs the hooks for an object's kind, in order. Its errors begin with the object's name,
// and a hook that panics fails its own call only.
type Chain []Hook

// Retain hands each hook's result to the next, and returns the last with all changes.
func (c Chain) Retain(ctx context.Context, request RetainRequest) (Retained, error) {
	request.Template = request.Desired
	kind := request.Template.GroupVersionKind()
	var changes []Change
	for _, hook := range c {
		if hook.Retain == nil || !hook.selects(kind) {
			continue
		}
		result, err := guard(hook.Name, func() (Retained, error) { return hook.Retain.Retain(ctx, request) })
		if err == nil {
			err = checkResult(hook.Name, request.Template, result.Object)
		}
		if err != nil {
			return Retained{}, fmt.Errorf("%s: %w", request.Template, err)
		}
		request.Desired = result.Object
		if changes == nil {
			changes = slices.Clip(result.Changes)
		} else {
			changes = append(changes, result.Changes...)
		}
	}
	return Retained{Object: request.Desired, Changes: changes}, nil
}

// Paused returns the answer of the first hook that pauses the object.
func (c Chain) Paused(ctx context.Context, object Object) (Pause, error) {
	kind := object.GroupVersionKind()
	for _, hook := range c {
		if hook.Paused == nil || !hook.selects(kind) {
			continue
		}
		pause, err := guard(hook.Name, func() (Pause, error) { return hook.Paused.Paused(ctx, object) })
		if err != nil {
			return Pause{}, fmt.Errorf("%s: %w", object, err)
		}
		if pause.Paused {
			return pause, nil
		}
	}
	return Pause{}, nil
}

func (h Hook) selects(kind schema.GroupVersionKind) bool {
	return len(h.Kinds) == 0 || slices.Contains(h.Kinds, kind)
}

func guard[T Retained | Pause](name string, call func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("hook %s panicked: %v", name, cause)
		}
	}()
	return call()
}

var identity = [][]string{{"apiVersion"}, {"kind"}, {"metadata", "namespace"}, {"metadata", "name"}}

func checkResult(hook string, template, result Object) error {
	if !result.Get().Exists() {
		return fmt.Errorf("hook %s returned no object", hook)
	}
	for _, path := range identity {
		if !result.Get(path...).Equal(template.Get(path...)) {
			return fmt.Errorf("hook %s changed the object's %s", hook, path[len(path)-1])
		}
	}
	return nil
}
