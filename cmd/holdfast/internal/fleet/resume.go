package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// An Ending is the pauses that a resume ends in one scope.
type Ending struct {
	Scope
	Ends []Standing
}

func (e Ending) ends(p Standing) bool {
	return slices.ContainsFunc(e.Ends, func(own Standing) bool { return own.Source == p.Source })
}

// EndingOf returns the Ending for one pause of a dependency.
func EndingOf(ctx context.Context, client *karmada.Client, p Standing) (Ending, error) {
	r := p.resource
	if r.Spec.Object == nil {
		return Ending{}, fmt.Errorf("%s has the annotation %s, but names no object", r, annotationParent)
	}
	s := Scope{Cluster: r.Spec.Cluster, Parent: r.Annotations[annotationParent]}
	s.Template = karmada.Template{APIVersion: "v1", Kind: r.Spec.Object.Kind, Namespace: r.Namespace, Name: r.Spec.Object.Name}
	var err error
	s.Binding, err = karmada.Find[karmada.Binding](ctx, client, r.Binding())
	if err == nil {
		if s.Metadata, err = client.LiveTemplate(ctx, s.Template); apierrors.IsForbidden(err) {
			err = nil
		}
	}
	return Ending{s, []Standing{p}}, err
}

// Remaining returns, for each ending, the pauses that still cover some part of its scope after them all.
func (ps *Pauses) Remaining(ctx context.Context, endings []Ending, copies [][]*Copy) [][]Standing {
	ended := endedBy(endings)
	remaining := make([][]Standing, len(endings))
	for i, e := range endings {
		remaining[i] = slices.DeleteFunc(ps.Around(ctx, e.Scope, copies[i]), ended(e))
	}
	return remaining
}

// endedBy returns a test for whether any of the endings ends a pause around one of them.
func endedBy(endings []Ending) func(Ending) func(Standing) bool {
	resources, templates := map[string]bool{}, map[karmada.Template]bool{}
	for _, e := range endings {
		for _, p := range e.Ends {
			if p.resource != nil {
				resources[p.Source] = true
			} else {
				templates[e.Template] = true
			}
		}
	}
	return func(e Ending) func(Standing) bool {
		return func(p Standing) bool { return resources[p.Source] || p.resource == nil && templates[e.Template] }
	}
}

// Warnings says what the endings do that cannot be undone: delete a copy with edits, or activate a policy.
func (p *Pauser) Warnings(ctx context.Context, endings []Ending, copies [][]*Copy, progress Progress) (warnings []string) {
	ended := endedBy(endings)
	var leaving []*Copy
	for i, e := range endings {
		if len(e.Ends) == 0 {
			continue
		}
		if e.Ends[0].resource == nil && e.hasEndAhead() {
			if why := p.deferral(ctx, e.Object); why != "" {
				warnings = append(warnings, fmt.Sprintf("%s: ending this pause removes %s, and %s", e.Scope, interpreter.AnnotationPausedUntil, why))
			}
		}
		for _, c := range copies[i] {
			preserved := c.Work.Spec.PreserveResourcesOnDeletion != nil && *c.Work.Spec.PreserveResourcesOnDeletion
			leaves := c.marks().removal != nil || !e.Wide && e.Binding != nil && !e.Binding.Targets(c.Cluster())
			others := p.Pauses.covering(c.binding(), c.Cluster())
			if !e.Wide {
				others = append(others, e.templatePause(ctx)...)
			}
			stays := slices.ContainsFunc(others, func(o Standing) bool { return !ended(e)(o) && !o.AllowMoves })
			if leaves && !stays && !preserved && !c.IsNew() && !slices.Contains(leaving, c) {
				leaving = append(leaving, c)
			}
		}
	}
	Fetch(ctx, p.Client, leaving, progress)
	for _, c := range leaving {
		var names []string
		if c.Err == nil {
			for _, edit := range interpreter.MemberEdits(c.Manifest, c.Member) {
				names = append(names, edit.Name())
			}
		} else if status := c.Status(); !c.Missing() {
			names = slices.Concat(status.Changed, status.Added, status.Deleted)
		}
		if len(names) > 0 {
			warnings = append(warnings, fmt.Sprintf("the resume deletes %s, which has edits (%s); holdfast export saves them", c, Summary(names, 5)))
		} else if c.Err != nil && !c.Missing() && c.MayHaveEdits(nil) {
			warnings = append(warnings, fmt.Sprintf("the resume deletes %s, which may have edits and cannot be read: %v", c, c.Err))
		}
	}
	return warnings
}

// hasEndAhead reports whether the template would stay paused without its label.
func (o Object) hasEndAhead() bool {
	pause, _ := interpreter.Builtin{}.Paused(context.Background(), o.Metadata.Without("metadata", "labels", interpreter.LabelPaused))
	return pause.Paused
}

// End ends the pauses. It also clears a template of what an expired or mistyped pause has left.
func (p *Pauser) End(ctx context.Context, e Ending) (note string, err error) {
	for _, pause := range e.Ends {
		if pause.resource != nil && !p.DryRun {
			if err := p.Client.Delete(ctx, pause.resource.Ref()); err != nil {
				return "", err
			}
		}
		if pause.IsDeclared() {
			note = pause.Source + " was not made by holdfast pause; remove it from git too, if it comes from there"
		}
	}
	if e.Metadata == nil || e.Cluster != "" || e.Parent != "" {
		return note, nil
	} else if own := e.templatePause(ctx); own != nil && !e.ends(own[0]) {
		return note, nil
	}
	patch := withoutLabel()
	if e.changesAnnotations(Terms{}) {
		_, mistake := interpreter.Builtin{}.Paused(ctx, e.Metadata.Without("metadata", "labels"))
		why := p.deferral(ctx, e.Object)
		if why != "" && mistake != nil {
			note = "its mistyped end is removed, and " + why
		}
		if why == "" || mistake != nil || e.hasEndAhead() {
			for key := range (Terms{}).annotations() {
				patch = patch.With(tree.NewNull(), "metadata", "annotations", key)
			}
		} else {
			note = "the annotations of its pause stay and hold nothing, since " + why
		}
	} else if _, labelled := e.Metadata.Label(interpreter.LabelPaused); !labelled {
		return note, nil
	}
	return note, p.patch(ctx, e.Object, patch)
}

// Leftovers are the Works of a scope that a resume has not reached.
type Leftovers struct {
	// Holders say what is seen to hold a Work, other than a Pause resource.
	Holders []string
	// Late are the Works that are still held, or not applied or removed yet.
	Late []string
}

// AwaitRelease waits until no Work of the scopes is held, but for those that a resource covers. With
// delivery it also waits until the Works are applied, and those that have left the placement are gone.
func AwaitRelease(ctx context.Context, client *karmada.Client, scopes []Scope, delivery bool, timeout time.Duration, progress Progress) ([]Leftovers, error) {
	left := make([]Leftovers, len(scopes))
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
			free := slices.DeleteFunc(copies[i], func(c *Copy) bool { return pauses.covering(c.binding(), c.Cluster()) != nil })
			left[i] = leftovers(free, delivery)
			if delivery && left[i].Late == nil {
				if left[i].Late, err = undelivered(ctx, client, s, free); err != nil {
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

func leftovers(copies []*Copy, delivery bool) (left Leftovers) {
	for _, c := range copies {
		switch m := c.marks(); {
		case m.byHook():
			left.Holders = append(left.Holders, fmt.Sprintf("a hook (%s)", c))
		case m.held != nil && c.overridesPause():
			left.Holders = append(left.Holders, fmt.Sprintf("an override (%s)", c))
		case m.held == nil && m.removal != nil && m.needed:
			left.Holders = append(left.Holders, fmt.Sprintf("a paused workload that needs it (%s)", c))
		case m.held != nil:
		case !delivery, m.removal == nil && (c.isSuspended() || meta.IsStatusConditionTrue(c.Work.Status.Conditions, "Applied")):
			continue
		}
		left.Late = append(left.Late, c.String())
	}
	return left
}

// undelivered finds the Works that are yet to be removed, and the copies whose pause label still differs
// from their manifest's. A Work's Applied condition does not say which manifest it is about.
func undelivered(ctx context.Context, client *karmada.Client, s Scope, copies []*Copy) (late []string, err error) {
	if late, err = unremoved(ctx, client, s); err != nil || late != nil {
		return late, err
	}
	copies = slices.DeleteFunc(slices.Clone(copies), (*Copy).isSuspended)
	Fetch(ctx, client, copies, func(string, int, int) {})
	for _, c := range copies {
		path := []string{"metadata", "labels", interpreter.LabelPaused}
		if !apierrors.IsForbidden(c.Err) && (c.Err != nil || !c.Member.Get(path...).Equal(c.Manifest.Get(path...))) {
			late = append(late, c.String())
		}
	}
	return late, nil
}

func (c *Copy) isSuspended() bool {
	return c.Work.Spec.SuspendDispatching != nil && *c.Work.Spec.SuspendDispatching
}
