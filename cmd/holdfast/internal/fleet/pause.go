package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// SetPause writes a pause on the template, or takes it off. A pause without a reason keeps the one it had.
func (o Object) SetPause(ctx context.Context, client *karmada.Client, pause interpreter.Pause) error {
	label, until, reason := tree.NewNull(), tree.NewNull(), tree.NewNull()
	switch {
	case pause.Paused && pause.Until.IsZero():
		label = tree.NewString("true")
	case pause.Paused:
		until = tree.NewString(pause.Until.UTC().Format(time.RFC3339))
	}
	if pause.Reason != "" {
		reason = tree.NewString(pause.Reason)
	} else if pause.Paused {
		reason = tree.Value{}
	}
	ref, err := client.RefOf(o.Template)
	if err != nil {
		return err
	}
	_, err = client.Patch(ctx, ref, tree.Value{}.With(label, "metadata", "labels", interpreter.LabelPaused).
		With(until, "metadata", "annotations", interpreter.AnnotationPausedUntil).
		With(reason, "metadata", "annotations", interpreter.AnnotationPauseReason))
	return err
}

// IsPausedBeyond reports whether a pause with an end would cut short the one that the template has.
func (o Object) IsPausedBeyond(ctx context.Context, pause interpreter.Pause) bool {
	if o.Metadata == nil || pause.Until.IsZero() {
		return false
	}
	current, _ := interpreter.Builtin{}.Paused(ctx, *o.Metadata)
	return current.Paused && (current.Until.IsZero() || current.Until.After(pause.Until))
}

// HasPolicy reports whether Karmada still propagates the template, through a policy or as a dependency.
func (o Object) HasPolicy() bool {
	return o.Binding != nil && (o.Metadata == nil || len(o.Binding.Spec.RequiredBy) > 0 ||
		hasAnnotation(*o.Metadata, karmadakeys.PolicyName, karmadakeys.ClusterPolicyName))
}

// Wake has Karmada sync the objects' bindings. Under a Lazy policy it ignores a change of the label alone.
// A caller who may not patch bindings gets no error: the server notices a resume by itself, and a pause
// reaches the Works with the next change.
func Wake(ctx context.Context, client *karmada.Client, objects []Object) error {
	for _, o := range objects {
		if o.Binding == nil {
			continue
		}
		if err := client.Wake(ctx, o.Binding); err != nil && !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// Await waits until all Works of the objects are held, or all are released and applied. After the
// timeout, it returns those that are not.
func Await(ctx context.Context, client *karmada.Client, objects []Object, held bool, timeout time.Duration, progress Progress) ([]string, error) {
	isPending := func(c *Copy) bool {
		if held {
			return !c.IsHeld()
		}
		return c.IsHeld() || !c.isSuspended() && !meta.IsStatusConditionTrue(c.Work.Status.Conditions, "Applied")
	}
	for round, deadline := 1, time.Now().Add(timeout); ; round++ {
		copies, err := Selection{}.Copies(ctx, client, objects, isPending)
		if err == nil && copies == nil && !held {
			copies, err = undelivered(ctx, client, objects)
		}
		var pending []string
		for _, c := range copies {
			pending = append(pending, fmt.Sprintf("%s in %s", c.Manifest, c.Cluster()))
		}
		if err != nil || pending == nil || time.Now().After(deadline) {
			return pending, err
		}
		progress("Works to go", len(pending), 0)
		// Karmada may have synced the bindings before its cache had the label.
		if round == 5 {
			behind := slices.DeleteFunc(slices.Clone(objects), func(o Object) bool {
				return !slices.ContainsFunc(copies, func(c *Copy) bool { return c.Manifest.String() == o.String() })
			})
			if err := Wake(ctx, client, behind); err != nil {
				return nil, err
			}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(250 * time.Millisecond):
		}
	}
}

// undelivered finds the copies whose pause label still differs from their manifest's. A Work's Applied
// condition does not say which manifest it is about.
func undelivered(ctx context.Context, client *karmada.Client, objects []Object) ([]*Copy, error) {
	copies, err := Selection{}.Copies(ctx, client, objects, func(c *Copy) bool { return !c.isSuspended() })
	Fetch(ctx, client, copies, func(string, int, int) {})
	return slices.DeleteFunc(copies, func(c *Copy) bool {
		path := []string{"metadata", "labels", interpreter.LabelPaused}
		return apierrors.IsForbidden(c.Err) || c.Err == nil && c.Member.Get(path...).Equal(c.Manifest.Get(path...))
	}), err
}

func (c *Copy) isSuspended() bool {
	return c.Work.Spec.SuspendDispatching != nil && *c.Work.Spec.SuspendDispatching
}
