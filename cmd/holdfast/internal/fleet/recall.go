package fleet

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/duration"

	"holdfast.dev/holdfast/internal/karmada"
)

// Recalled is what Karmada knows of a copy that the proxy cannot read.
type Recalled struct {
	// Age says how old that knowledge is.
	Age string
	// Unknown says in what the copy may differ from Member.
	Unknown []string
	// Valueless are the edited keys that are saved without their values.
	Valueless []karmada.SavedKey

	// unsaved are the keys that the copy reports as edited, and the record lacks.
	unsaved []string
	// blind is set if any key may have an edit that Member lacks.
	blind bool
	// isLeftOut is set if Karmada does not ask the server about the kind.
	isLeftOut bool
}

// Recall sets Recalled on each fetched copy that could not be read. Its Member is then the manifest
// with the saved edit laid over it, and its Err stays.
func Recall(ctx context.Context, client *karmada.Client, copies []*Copy) {
	contacts := contacts{}
	registration := sync.OnceValue(func() *karmada.Registration { return readRegistration(ctx, client) })
	for _, c := range copies {
		if c.Err != nil && !c.Missing() {
			c.recall(ctx, client, contacts.of(ctx, client, c.Cluster()), registration())
		}
	}
}

func (c *Copy) recall(ctx context.Context, client *karmada.Client, contact contact, registration *karmada.Registration) {
	r := &Recalled{Age: "no edit is saved; " + contact.text, isLeftOut: isLeftOut(registration, c.Manifest.GroupVersionKind())}
	c.Member, c.Recalled = c.Manifest, r
	unknown := func(format string, args ...any) { r.Unknown = append(r.Unknown, fmt.Sprintf(format, args...)) }
	record, err := karmada.Find[karmada.MemberEdit](ctx, client, c.recordRef())
	if err != nil {
		r.Age, r.blind = contact.text, true
		unknown("its saved edit (%v)", err)
		return
	}
	current := c.currentIn(record)
	if len(current.Keys) > 0 {
		r.Age = fmt.Sprintf("its edit was saved %s; %s", Ago(record.SavedAt()), contact.text)
	}
	var names []string
	for _, key := range current.Keys {
		names = append(names, key.Name())
	}
	edits := inTurn(current.Edits())
	if current.NoValues != "" {
		r.Valueless, edits = current.Keys, nil
	}
	for _, edit := range edits {
		if member, err := apply(c.Member, edit); err != nil || len(edit.Path) == 0 {
			r.blind = true
			unknown("the edit of %s, which no longer fits the template", edit.Name())
		} else {
			c.Member = member
		}
	}
	c.Member = c.withReportedConflicts(c.Member, record)
	if len(r.Valueless) > 0 {
		unknown("the edited values of %s (%s)", Summary(names, 5), WhyNoValues(current.NoValues))
	}
	status := c.Status()
	r.unsaved = slices.DeleteFunc(slices.Concat(status.Changed, status.Added, status.Deleted), func(key string) bool { return slices.Contains(names, key) })
	if len(r.unsaved) > 0 {
		unknown("the edits of %s, which are reported but not saved", Summary(r.unsaved, 5))
	}
	if current.Omitted > 0 || status.Count() > len(names)+len(r.unsaved) {
		r.blind = true
		unknown("the edits of keys that are too many to name")
	}
	if !c.ReportsAllEdits(registration) {
		unknown("edits that the copy does not report")
	}
	if !contact.ready {
		unknown("edits since the cluster last reported")
	}
	if meta.IsStatusConditionFalse(c.Work.Status.Conditions, "Applied") {
		unknown("what the copy has, since its Work is not applied")
	}
}

// MayHaveMore reports whether more is unknown than the values of Valueless.
func (r *Recalled) MayHaveMore() bool { return len(r.Unknown) > min(len(r.Valueless), 1) }

// knows reports whether Member has the copy's value of a key, as last reported.
func (r *Recalled) knows(name string) bool {
	return !r.blind && !slices.Contains(r.unsaved, name) &&
		!slices.ContainsFunc(r.Valueless, func(key karmada.SavedKey) bool { return key.Name() == name })
}

func (c *Copy) recordRef() karmada.Ref { return karmada.MemberEditRef(c.binding(), c.Cluster()) }

// currentIn returns the record's current edit, unless that is of an earlier Work. The record may be nil.
func (c *Copy) currentIn(record *karmada.MemberEdit) karmada.Revision {
	if record == nil || record.Spec.Current == nil || record.Spec.Copy.WorkUID != "" && record.Spec.Copy.WorkUID != c.Work.UID {
		return karmada.Revision{}
	}
	return *record.Spec.Current
}

// WhyNoValues puts the reason into words.
func WhyNoValues(reason karmada.NoValues) string {
	switch reason {
	case karmada.NoValuesSecret:
		return "a Secret's values are never saved"
	case karmada.NoValuesTooLarge:
		return "too large to save"
	default:
		return "saved without values: " + string(reason)
	}
}

// Ago says how long ago a time was.
func Ago(at time.Time) string {
	if at.IsZero() {
		return "at an unknown time"
	}
	return duration.HumanDuration(max(time.Since(at), 0)) + " ago"
}

// A contact says whether a cluster still reports to Karmada.
type contact struct {
	ready bool
	text  string
}

// contacts reads each cluster once.
type contacts map[string]contact

func (cs contacts) of(ctx context.Context, client *karmada.Client, name string) contact {
	if known, found := cs[name]; found {
		return known
	}
	cs[name] = contact{text: "it is not known whether the cluster still reports"}
	cluster, err := karmada.Get[karmada.Cluster](ctx, client, karmada.Ref{Resource: karmada.Clusters, Name: name})
	if err != nil {
		return cs[name]
	}
	if cluster.IsReady() {
		cs[name] = contact{true, "the cluster is ready, and reports to Karmada"}
	} else if ready := cluster.Readiness(); ready != nil {
		cs[name] = contact{text: "the cluster stopped being ready " + Ago(ready.LastTransitionTime.Time)}
	}
	return cs[name]
}
