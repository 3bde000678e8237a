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

// Retain hands each hook's result to the next, and returns the last with all changes. On an opted-in
// copy it records which values come from hooks, so that they do not count as the member's edits.
func (c Chain) Retain(ctx context.Context, request RetainRequest) (Retained, error) {
	request.Template = request.Desired
	kind := request.Template.GroupVersionKind()
	var changes []Change
	var merged Object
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
		if hook.Name == builtinName && !merged.Get().Exists() { // A later hook of that name is a user's.
			merged = result.Object
		}
		if changes == nil {
			changes = slices.Clip(result.Changes)
		} else {
			changes = append(changes, result.Changes...)
		}
	}
	if merged.Get().Exists() {
		request.Desired = recordHookValues(request, merged, request.Desired)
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

// builtinName and scriptsName are the hooks whose errors name the annotation or script themselves.
const builtinName, scriptsName = "builtin", "lua"

// guard makes a call whose error or panic comes back as an error that names the hook.
func guard[T Retained | Pause](name string, call func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("hook %s panicked: %v", name, cause)
		}
	}()
	if result, err = call(); err != nil && name != builtinName && name != scriptsName {
		err = fmt.Errorf("hook %s: %w", name, err)
	}
	return result, err
}

func checkResult(hook string, template, result Object) error {
	if !result.Get().Exists() {
		return fmt.Errorf("hook %s returned no object", hook)
	}
	if field, changed := template.ChangedIdentity(result.Get()); changed {
		return fmt.Errorf("hook %s changed the object's %s", hook, field)
	}
	return nil
}
