package interpreter

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"holdfast.dev/holdfast/interpreter/tree"
)

// A Hook ties a RetainHook, a PausedHook or both to kinds.
//
// Hooks are called concurrently. The server gives them objects in memory of their own, which they
// may keep. An error means "could not decide": nothing is written, and Karmada asks again.
type Hook struct {
	// Name appears in errors and metrics. "builtin" and "lua" are the names of Holdfast's own hooks.
	Name string
	// Kinds are those that the hook is asked about. The server registers them with Karmada.
	//
	// With none, Retain is asked only about the kinds that are registered anyway: those of the
	// server's options, of other hooks and of scripts. Paused is asked about every kind, so every
	// Work that a binding owns then passes through the server, and waits while the server is down.
	Kinds  []schema.GroupVersionKind
	Retain RetainHook
	Paused PausedHook
}

// A RetainHook decides what is written over a member's existing copy.
//
// After a write conflict Karmada may ask again with the previous answer as the template, so a hook
// must give the same result when it is fed its own output.
type RetainHook interface {
	Retain(ctx context.Context, request RetainRequest) (Retained, error)
}

// RetainFunc adapts a function to a RetainHook.
type RetainFunc func(context.Context, RetainRequest) (Retained, error)

// Retain calls f.
func (f RetainFunc) Retain(ctx context.Context, request RetainRequest) (Retained, error) {
	return f(ctx, request)
}

// A RetainRequest holds the sides of one decision.
type RetainRequest struct {
	// Template is what Karmada wants to write. A Chain fills it in from Desired.
	Template Object
	// Desired is Template as the earlier hooks left it.
	Desired Object
	// Observed is the member's copy.
	Observed Object
	// Schema is the openAPIV3Schema of a custom resource, if Karmada has its CRD. The built-in hook
	// reads the keys of lists from it.
	Schema tree.Value
}

// Retained is the answer of a RetainHook.
type Retained struct {
	// Object is what the member gets. Its kind, namespace and name are those of the request.
	Object Object
	// Changes explain it. A hook may leave them out.
	Changes []Change
}

// A Change says what became of one key or field, and why. It never holds a value.
type Change struct {
	Key    string `json:"key"`
	Action Action `json:"action"`
	Reason string `json:"reason"`
}

// An Action is the fate of a key.
type Action string

// The actions.
const (
	// Unchanged: the member and the template agree.
	Unchanged Action = "unchanged"
	// Followed: the member gets the template's value, and loses no edit.
	Followed Action = "followed"
	// Kept: the member's value stays.
	Kept Action = "kept"
	// Merged: the member gets the changes of both sides.
	Merged Action = "merged"
	// Conflicted: both sides changed the same thing, and on-conflict chose.
	Conflicted Action = "conflicted"
	// Dropped: the member's edit is overwritten, because it is not the member's to make.
	Dropped Action = "dropped"
)

// A PausedHook decides whether changes to an object are held back. It sees each cluster's manifest
// after overrides, and the template itself when a cluster leaves the placement.
type PausedHook interface {
	Paused(ctx context.Context, object Object) (Pause, error)
}

// PausedFunc adapts a function to a PausedHook.
type PausedFunc func(context.Context, Object) (Pause, error)

// Paused calls f.
func (f PausedFunc) Paused(ctx context.Context, object Object) (Pause, error) { return f(ctx, object) }

// A Pause is the answer of a PausedHook. The zero Pause lets changes pass.
type Pause struct {
	Paused bool   `json:"paused"`
	Reason string `json:"reason,omitempty"`
	// Until is when to ask again, for a pause that ends by itself.
	Until time.Time `json:"until,omitzero"`
}
