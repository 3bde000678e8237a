package fleet

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

var conflictsPath = []string{"metadata", "annotations", interpreter.AnnotationConflicts}

// Edits returns those of a fetched copy within the places, or all without any. One that is known by name only has no values.
func (c *Copy) Edits(places []string) ([]interpreter.Edit, error) {
	edits := interpreter.MemberEdits(c.Manifest, c.Member)
	if c.Recalled != nil {
		for _, key := range c.Recalled.Valueless {
			edits = append(edits, interpreter.Edit{Path: key.Path})
		}
	}
	if places == nil {
		return edits, nil
	}
	if c.Lags() && slices.ContainsFunc(places, inFile.MatchString) {
		return nil, errLags
	}
	chosen, err := interpreter.EditsAt(c.Manifest, edits, places)
	if err != nil {
		names := []string{"none"}
		for i, edit := range edits {
			names = append(names[:i], edit.Name())
		}
		return nil, fmt.Errorf("%w; the edits are: %s", err, Summary(names, 10))
	}
	return chosen, nil
}

// inFile matches KEY:PLACE, and no pointer.
var inFile = regexp.MustCompile(`^[^/]*:`)

var errLags = errors.New("the copy has not got the template's last change, which may move its places; see holdfast status")

// Lags reports whether a fetched copy is still of an earlier manifest.
func (c *Copy) Lags() bool {
	path := []string{"metadata", "annotations", interpreter.AnnotationBase}
	return c.HasBase() && !c.Manifest.Get(path...).Equal(c.Member.Get(path...))
}

// Disputes returns the standing conflicts of a fetched copy within the places, or all without any.
func (c *Copy) Disputes(places ...string) (disputes []interpreter.Dispute, unnamed int, err error) {
	disputes, unnamed, err = interpreter.Disputes(c.Manifest, c.Member, places...)
	for i, d := range disputes {
		if c.Recalled != nil && !c.Recalled.knows(interpreter.Edit{Path: d.Path}.Name()) {
			disputes[i].Member = tree.NewNull()
		}
	}
	return disputes, unnamed, err
}

// A Resolution says which side each conflict goes to.
type Resolution struct {
	Member, Template []interpreter.Dispute
	// Unnamed also leaves to the member the conflicts that the copy only counts.
	Unnamed bool
}

// Losses returns the edits that a resolution gives up.
func (c *Copy) Losses(r Resolution) ([]interpreter.Edit, error) {
	if c.Lags() {
		return nil, errLags
	}
	var places []string
	for _, d := range r.Template {
		if !d.Member.Equal(d.Template) {
			places = append(places, d.Place)
		}
	}
	if places == nil {
		return nil, nil
	}
	return c.Edits(places)
}

// Resolve gives up the losses and clears the conflicts, in one write. It writes nothing if one of their
// keys has changed since the copy was read.
func (c *Copy) Resolve(ctx context.Context, client *karmada.Client, r Resolution) error {
	losses, err := c.Losses(r)
	if err != nil {
		return err
	}
	settled, changes := slices.Concat(r.Member, r.Template), c.undoing(losses)
	rest := interpreter.Dismiss(c.Member, settled, r.Unnamed).Get(conflictsPath...)
	changes = append(changes, interpreter.Edit{Path: conflictsPath, Template: c.Member.Get(conflictsPath...), Member: rest})
	shown := c.Member
	err = c.change(ctx, client, changes, "resolved", func(member interpreter.Object, edit interpreter.Edit) (interpreter.Object, error) {
		if !slices.Equal(edit.Path, conflictsPath) {
			return restored(member, c.Manifest, edit)
		}
		for _, d := range r.Member {
			if len(d.Path) > 0 && !c.Member.Get(d.Path...).Equal(shown.Get(d.Path...)) {
				return member, errors.New(d.Place + " has been edited again since it was shown")
			}
		}
		return apply(member, edit)
	})
	if err != nil || c.Recalled == nil {
		return err
	}
	return c.awaitSettled(ctx, client, settled)
}

// awaitSettled returns once a copy that the proxy cannot read has stopped reporting the disputes.
func (c *Copy) awaitSettled(ctx context.Context, client *karmada.Client, settled []interpreter.Dispute) error {
	var stands string
	err := poll(ctx, 3*saveTime, func(int) (bool, error) {
		work, err := karmada.Get[karmada.Work](ctx, client, c.Work.Ref())
		if err != nil {
			return false, err
		}
		record, err := karmada.Find[karmada.MemberEdit](ctx, client, c.recordRef())
		if err != nil {
			return false, err
		}
		now := Copy{Work: work, Manifest: c.Manifest}
		reported := now.withReportedConflicts(c.Member.Without(conflictsPath...), record)
		stands = ""
		for _, d := range settled {
			if _, _, err := interpreter.Disputes(c.Manifest, reported, d.Place); err == nil {
				stands = d.Place
			}
		}
		return stands == "", nil
	})
	if err == nil && stands != "" {
		err = fmt.Errorf("the copy still reports the conflict in %s, which may have changed meanwhile; see holdfast diff", stands)
	}
	return err
}

// withReportedConflicts returns member with the conflicts that Karmada knows of. The record may be nil.
func (c *Copy) withReportedConflicts(member interpreter.Object, record *karmada.MemberEdit) interpreter.Object {
	status := c.Status()
	if !karmada.ReportsEdits(c.Manifest.GroupVersionKind()) && len(c.currentIn(record).Keys) > 0 {
		status.Conflicts = record.Spec.Conflicts
	}
	return interpreter.WithConflicts(member, status.Conflicts, status.OmittedConflicts)
}
