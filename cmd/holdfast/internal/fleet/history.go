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
