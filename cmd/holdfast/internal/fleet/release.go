package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
)

// Leftovers are the Works of a scope that a resume has not reached.
type Leftovers struct {
	// Holders say what is seen to hold a Work, other than a Pause resource.
	Holders []string
	// Late are the Works that are still held, or not applied or removed yet.
	Late []string
	// Unchecked say what is known of the copies that the proxy cannot reach.
	Unchecked []string
}

// AwaitRelease waits until no Work of the endings is held, but for those that have another pause. With
// delivery it also waits until the Works are applied, and those that have left the placement are gone.
func AwaitRelease(ctx context.Context, client *karmada.Client, endings []Ending, delivery bool, timeout time.Duration, progress Progress) ([]Leftovers, error) {
	left, scopes, ended := make([]Leftovers, len(endings)), ScopesOf(endings), endedBy(endings)
	byTemplate, err := pausedTemplates(ctx, client, scopes)
	if err != nil {
		return left, err
	}
	return left, poll(ctx, timeout, func(round int) (bool, error) {
		pauses, err := PausesFor(ctx, client, scopes)
		if err != nil {
			return false, err
		}
		copies, err := CopiesOf(ctx, client, scopes)
		if err != nil {
			return false, err
		}
		late := 0
		for i, s := range scopes {
			if own := s.templatePause(ctx); !s.Wide && own != nil && !ended(endings[i])(own[0]) {
				continue
			}
			var holders []string
			free := slices.DeleteFunc(copies[i], func(c *Copy) bool {
				if pauses.covering(c.binding(), c.Cluster()) != nil {
					return true
				}
				pausedItself := byTemplate[c.binding()] && c.IsHeld()
				if pausedItself {
					holders = append(holders, "the pause of "+c.String())
				}
				return pausedItself
			})
			left[i] = leftovers(free, delivery)
			left[i].Holders = append(left[i].Holders, holders...)
			if delivery && left[i].Late == nil {
				if left[i].Late, left[i].Unchecked, err = undelivered(ctx, client, s, free); err != nil {
					return false, err
				}
			}
			if late += len(left[i].Late); round == wakeRound && left[i].Late != nil {
				if err := wake(ctx, client, s.Object); err != nil {
					return false, err
				}
			}
		}
		progress("Works to go", late, 0)
		return late == 0, nil
	})
}

// pausedTemplates returns the bindings within the wide scopes whose templates have a pause of their own.
func pausedTemplates(ctx context.Context, client *karmada.Client, scopes []Scope) (map[karmada.Ref]bool, error) {
	paused := map[karmada.Ref]bool{}
	for _, s := range scopes {
		if !s.Wide {
			continue
		}
		objects, err := Select(ctx, client, Selection{Namespace: s.resource().Namespace}, func(string, int, int) {})
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			paused[o.bindingRef()] = o.templatePause(ctx) != nil
		}
	}
	return paused, nil
}

func leftovers(copies []*Copy, delivery bool) (left Leftovers) {
	for _, c := range copies {
		switch m := c.marks(); {
		case m.byHook():
			left.Holders = append(left.Holders, fmt.Sprintf("a hook (%s)", c))
		case m.held != nil && c.overridesPause():
			left.Holders = append(left.Holders, fmt.Sprintf("an override (%s)", c))
		case m.held == nil && m.removal != nil && m.needed:
			left.Holders = append(left.Holders, fmt.Sprintf("a paused workload that needs it (%s)", c))
		case m.removal != nil && m.removal.Reason != "" && (delivery || m.held != nil):
			left.Late = append(left.Late, fmt.Sprintf("the removal of %s (%s)", c, m.removal.Reason))
			continue
		case m.held != nil:
		case !delivery, m.removal == nil && (c.isSuspended() || meta.IsStatusConditionTrue(c.Work.Status.Conditions, "Applied")):
			continue
		}
		left.Late = append(left.Late, c.String())
	}
	return left
}

// undelivered finds the Works that are yet to be removed, and the copies whose pause label still differs
// from their manifest's. A Work's Applied condition does not say which manifest it is about,
// but it is all there is for a ready cluster that the proxy cannot reach.
func undelivered(ctx context.Context, client *karmada.Client, s Scope, copies []*Copy) (late, unchecked []string, err error) {
	if late, err = unremoved(ctx, client, s); err != nil || late != nil {
		return late, nil, err
	}
	copies = slices.DeleteFunc(slices.Clone(copies), (*Copy).isSuspended)
	Fetch(ctx, client, copies, func(string, int, int) {})
	contacts := contacts{}
	for _, c := range copies {
		path := []string{"metadata", "labels", interpreter.LabelPaused}
		switch {
		case apierrors.IsForbidden(c.Err):
		case c.Err != nil && !c.Missing():
			contact := contacts.of(ctx, client, c.Cluster())
			if applied := meta.FindStatusCondition(c.Work.Status.Conditions, "Applied"); contact.ready && applied != nil {
				unchecked = append(unchecked, fmt.Sprintf("%s cannot be read. Its Work is released, and became Applied %s, which may have been for an earlier version; %s",
					c, Ago(applied.LastTransitionTime.Time), contact.text))
			} else {
				late = append(late, fmt.Sprintf("%s (cannot be read, and %s)", c, contact.text))
			}
		case c.Err != nil || !c.Member.Get(path...).Equal(c.Manifest.Get(path...)):
			late = append(late, c.String())
		}
	}
	return late, unchecked, nil
}

func (c *Copy) isSuspended() bool {
	return c.Work.Spec.SuspendDispatching != nil && *c.Work.Spec.SuspendDispatching
}

// unremoved returns the Works of a scope that are being deleted, or whose cluster has left the placement.
func unremoved(ctx context.Context, client *karmada.Client, s Scope) (late []string, err error) {
	covers := s.resource()
	bindings := map[karmada.Ref]*karmada.Binding{}
	query := karmada.Query{Resource: karmada.Works, MetadataOnly: true}
	keep := func(b *karmada.Binding) error {
		bindings[b.Ref()] = b
		return nil
	}
	switch ref := covers.Binding(); {
	case s.Wide && ref.Namespace == "":
		err = client.ListBindings(ctx, keep)
	case s.Wide || s.Binding != nil:
		err = karmada.List(ctx, client, karmada.Query{Resource: ref.Resource, Namespace: ref.Namespace, Name: ref.Name}, keep)
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	} else if !s.Wide {
		query.LabelSelector = s.Binding.WorkSelector()
	}
	err = karmada.List(ctx, client, query, func(work *metav1.PartialObjectMetadata) error {
		ref, cluster := karmada.BindingOf(work.Annotations), karmada.ClusterOf(work.Namespace)
		if b := bindings[ref]; b != nil && covers.Covers(ref, cluster) &&
			(work.DeletionTimestamp != nil || !b.Targets(cluster) && work.Labels[karmada.LabelHeld] == "") {
			late = append(late, fmt.Sprintf("the removal of %s from %s", b.Spec.Resource, cluster))
		}
		return nil
	})
	return late, err
}
