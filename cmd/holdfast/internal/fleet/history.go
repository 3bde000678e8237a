package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// An Entry is one revision of the edits of one copy.
type Entry struct {
	karmada.Template
	Cluster string            `json:"cluster"`
	State   karmada.EditState `json:"state"`
	karmada.Revision
}

// History returns the saved edits by object and cluster, the newest first. It needs no template, binding or copy.
func History(ctx context.Context, client *karmada.Client, s Selection) ([]Entry, error) {
	var entries []Entry
	err := s.records(ctx, client, "", func(record *karmada.MemberEdit) {
		for i, revision := range record.Revisions() {
			entry := Entry{record.Spec.Template, record.Spec.Cluster, karmada.Ended, revision}
			if i == 0 {
				entry.State = record.Spec.State
			}
			if interpreter.IsSecret(entry.GroupVersionKind()) { // The server saves none, but others may write a record.
				for k := range entry.Keys {
					entry.Keys[k].Template, entry.Keys[k].Member = tree.Value{}, tree.Value{}
				}
			}
			entries = append(entries, entry)
		}
	})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("Karmada has no saved edits, since no server has installed their CRD; see holdfast doctor: %w", err)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name), strings.Compare(a.Cluster, b.Cluster))
	})
	return entries, err
}

// records visits the selection's MemberEdits. It does not look at the templates' labels.
func (s Selection) records(ctx context.Context, client *karmada.Client, selector string, visit func(*karmada.MemberEdit)) error {
	query := karmada.Query{Resource: karmada.MemberEdits, Namespace: s.Namespace, LabelSelector: selector, PageSize: 250}
	return karmada.List(ctx, client, query, func(record *karmada.MemberEdit) error {
		t := record.Spec.Template
		if (s.Kind.Empty() || s.Kind.GroupKind() == t.GroupVersionKind().GroupKind()) && (s.Name == "" || s.Name == t.Name) &&
			(s.Namespace == "" || s.Namespace == t.Namespace) && (s.Cluster == "" || s.Cluster == record.Spec.Cluster) {
			visit(record)
		}
		return nil
	})
}

// savedEdits has what status shows of the records, by binding.
type savedEdits map[karmada.Ref][]Entry

// listSavedEdits finds the edits that wait for their cluster or are too large, and keeps no values.
func listSavedEdits(ctx context.Context, client *karmada.Client, s Selection) (savedEdits, error) {
	saved := savedEdits{}
	err := s.records(ctx, client, karmada.LabelEditState+"!="+string(karmada.Ended), func(record *karmada.MemberEdit) {
		revisions := record.Revisions()
		if len(revisions) == 0 || record.Spec.State != karmada.Waiting && revisions[0].NoValues != karmada.NoValuesTooLarge {
			return
		}
		entry := Entry{record.Spec.Template, record.Spec.Cluster, record.Spec.State, revisions[0]}
		for k := range entry.Keys {
			entry.Keys[k].Template, entry.Keys[k].Member = tree.Value{}, tree.Value{}
		}
		saved[entry.Binding()] = append(saved[entry.Binding()], entry)
	})
	if apierrors.IsNotFound(err) { // Without the CRD there are none.
		err = nil
	}
	return saved, err
}

// addTo marks an object's rows, and adds one for each cluster that has left and whose edit waits.
func (saved savedEdits) addTo(rows []Row, o Object) []Row {
	for _, entry := range saved[o.Template.Binding()] {
		if o.Metadata != nil && entry.UID != "" && string(entry.UID) != o.Metadata.Get("metadata", "uid").Text() {
			continue
		}
		i := slices.IndexFunc(rows, func(r Row) bool { return r.Cluster == entry.Cluster })
		if entry.State != karmada.Waiting {
			if i >= 0 {
				rows[i].TooLargeToSave = true
			}
		} else if entry.NoValues == "" {
			if i < 0 {
				i, rows = len(rows), append(rows, Row{Template: o.Template, Cluster: entry.Cluster})
			}
			for _, key := range entry.Keys {
				rows[i].WaitingEdits = append(rows[i].WaitingEdits, key.Name())
			}
		}
	}
	slices.SortFunc(rows, func(a, b Row) int { return strings.Compare(a.Cluster, b.Cluster) })
	return rows
}
