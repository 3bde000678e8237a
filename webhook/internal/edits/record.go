package edits

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// A record is a MemberEdit while it is brought up to date.
type record struct {
	*karmada.MemberEdit
	now time.Time
	// ended are the revisions that have ended since it was read.
	ended []karmada.Revision
	// announced has the numbers of those for which Retain has raised an Event.
	announced []int
	// returned is set if a cluster for which an edit waited has reported its copy.
	returned bool
}

// see takes a sighting in. Manifest is that of the sighting's Work.
func (r *record) see(ctx context.Context, s sighting, manifest interpreter.Object) {
	spec, seen := &r.Spec, s.seen()
	if d := s.decision; d != nil && spec.Request != nil && spec.Request.Time.Equal(d.Served) {
		spec.Request = nil
	}
	edits, known := s.edits(ctx)
	switch isWaiting := spec.State == karmada.Waiting; {
	case s.isBehind(spec.Copy) && r.now.Sub(r.SavedAt()) < time.Minute: // Versions can start over in a rebuilt cluster.
		return
	case isWaiting && (seen.WorkUID == spec.Copy.WorkUID || s.work.Restored && len(edits) == 0 && !s.isTracked()):
		return // The Work is on its way out, or only Retain will tell what has come back.
	}

	template := karmada.TemplateOf(manifest)
	var replaced karmada.EndCause
	switch {
	case template.UID != spec.Template.UID:
		replaced = karmada.CauseTemplateDeleted
	case seen.WorkUID != spec.Copy.WorkUID:
		replaced = karmada.CauseClusterLeft
	case seen.UID != spec.Copy.UID:
		replaced = karmada.CauseCopyDeleted
	}
	before := *cmp.Or(spec.Current, &karmada.Revision{})
	earlier := before.Keys
	if r.returned = spec.State == karmada.Waiting && len(spec.Ended) > 0 && replaced == karmada.CauseClusterLeft; r.returned {
		earlier = spec.Ended[0].Keys
	}

	s.authorOf = interpreter.Authors(s.member)
	var keys []karmada.SavedKey
	for _, edit := range edits {
		if edit.Template.Kind() == tree.Null && hasSameBase(manifest, s.member) && !s.work.Restored {
			edit.Template = manifest.Get(edit.Path...)
		}
		keys = append(keys, s.savedKey(edit, earlier, r.now))
	}
	lost := s.lostKeys(before.Keys, r.now)
	losses, gone := s.decision.losses(), map[karmada.EndCause][]karmada.SavedKey{}
	for _, key := range before.Keys {
		next := find(keys, key.Path)
		switch {
		case replaced != "" && (next == nil || before.NoValues == "" && !next.Member.Equal(key.Member)):
			gone[replaced] = append(gone[replaced], key)
		case next != nil || isData(key.Path) && losses[key.Path[1]] != "":
		case !known(key.Path):
			keys = append(keys, key)
		default:
			cause := s.whyGone(key, before.NoValues == "", manifest)
			gone[cause] = append(gone[cause], key)
		}
	}

	isRetry := seen == spec.Copy
	spec.Template, spec.Copy, spec.Current = template, seen, nil
	if len(keys) == 0 {
		before.Keys = nil // Its number passes to what has ended.
	} else {
		slices.SortFunc(keys, func(a, b karmada.SavedKey) int { return slices.Compare(a.Path, b.Path) })
		spec.Current = &karmada.Revision{Number: before.Number, Keys: keys}
	}
	for _, cause := range slices.Sorted(maps.Keys(gone)) {
		r.end(karmada.Revision{Keys: gone[cause], NoValues: before.NoValues}, cause, before.Number)
	}
	for _, cause := range slices.Sorted(maps.Keys(lost)) {
		if revision := (karmada.Revision{Keys: lost[cause]}); !isRetry || r.repeats(r.fit(revision), cause) < 0 {
			r.end(revision, cause, before.Number)
			r.announced = append(r.announced, r.Spec.Ended[0].Number)
		}
	}
	if spec.State = karmada.Ended; spec.Current != nil {
		current := r.fit(*spec.Current)
		current.Number = cmp.Or(current.Number, r.nextNumber())
		spec.State, spec.Current = karmada.InCopy, &current
	}
}

func hasSameBase(a, b interpreter.Object) bool {
	path := []string{"metadata", "annotations", interpreter.AnnotationBase}
	return a.Get(path...).Equal(b.Get(path...))
}

// lostKeys returns the edits that the answer overwrites, as the copy has them, by cause.
func (s sighting) lostKeys(earlier []karmada.SavedKey, now time.Time) map[karmada.EndCause][]karmada.SavedKey {
	causes, lost := s.decision.losses(), map[karmada.EndCause][]karmada.SavedKey{}
	if causes == nil {
		return nil
	}
	edits, _ := interpreter.EditsSinceBase(s.member)
	for _, edit := range edits {
		// A later hook may have kept it.
		if cause := causes[edit.Name()]; cause != "" && !s.decision.Retained.Object.Get(edit.Path...).Equal(edit.Member) {
			lost[cause] = append(lost[cause], s.savedKey(edit, earlier, now))
		}
	}
	return lost
}

// whyGone returns why a key of the same copy is no longer edited.
func (s sighting) whyGone(key karmada.SavedKey, hasValues bool, manifest interpreter.Object) karmada.EndCause {
	member := s.member.Get(key.Path...)
	isOverwritten := s.decision != nil && !s.decision.Retained.Object.Get(key.Path...).Equal(member)
	_, hasScript := manifest.Annotation(interpreter.AnnotationScript)
	_, hadFields := s.member.Annotation(interpreter.AnnotationRetainFields)
	switch {
	case hasValues && !member.Equal(key.Member):
		return karmada.CauseReset
	case isOverwritten && hadFields && !hasScript:
		return karmada.CauseOptOut
	case isOverwritten:
		return karmada.CauseNotKept
	case hasValues && manifest.Get(key.Path...).Equal(key.Member):
		return karmada.CauseAdopted
	default:
		return karmada.CauseReset
	}
}

// leave ends the current edit, because its Work is gone.
func (r *record) leave(cause karmada.EndCause) {
	current := *r.Spec.Current
	r.Spec.Current, r.Spec.Request, r.Spec.State = nil, nil, karmada.Ended
	if r.end(current, cause, current.Number); cause == karmada.CauseClusterLeft && current.NoValues == "" {
		r.Spec.State = karmada.Waiting
	}
}

// end adds to the history, under number if that is free. An entry that it repeats goes, so that a
// placement that flaps does not push the others out.
func (r *record) end(revision karmada.Revision, cause karmada.EndCause, number int) {
	const kept = 10
	if number == 0 || slices.ContainsFunc(r.Revisions(), func(other karmada.Revision) bool { return other.Number == number }) {
		number = r.nextNumber()
	}
	revision = r.fit(revision)
	revision.Number, revision.End = number, &karmada.End{Cause: cause, Time: r.now}
	others := slices.Clone(r.Spec.Ended)
	if i := r.repeats(revision, cause); i >= 0 {
		others = slices.Delete(others, i, i+1)
	}
	r.Spec.Ended = slices.Insert(others[:min(len(others), kept-1)], 0, revision)
	r.ended = append(r.ended, revision)
}

// repeats returns the index of the ended revision with the same cause and edits, or -1.
func (r *record) repeats(revision karmada.Revision, cause karmada.EndCause) int {
	return slices.IndexFunc(r.Spec.Ended, func(other karmada.Revision) bool {
		return other.End != nil && other.End.Cause == cause && slices.EqualFunc(other.Keys, revision.Keys, func(a, b karmada.SavedKey) bool {
			return slices.Equal(a.Path, b.Path) && a.Change == b.Change && a.Member.Equal(b.Member)
		})
	})
}

func (r *record) nextNumber() (next int) {
	for _, revision := range r.Revisions() {
		next = max(next, revision.Number)
	}
	return next + 1
}

// forget drops what has ended before a time.
func (r *record) forget(before time.Time) {
	r.Spec.Ended = slices.DeleteFunc(r.Spec.Ended, func(old karmada.Revision) bool { return old.End == nil || old.End.Time.Before(before) })
	if len(r.Spec.Ended) == 0 && r.Spec.Current == nil {
		r.Spec.State = karmada.Ended
	}
}

// content changes when the record needs to be written.
func (r *record) content() string {
	spec := r.Spec
	if spec.Copy.ResourceVersion = ""; spec.Current == nil {
		spec.Copy = karmada.SeenCopy{}
	}
	text, _ := json.Marshal(spec) // It has been decoded from JSON.
	return string(text)
}
