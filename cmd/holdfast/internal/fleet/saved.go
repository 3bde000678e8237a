package fleet

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
	"holdfast.dev/holdfast/lua"
)

// savedEdits has what status shows of the records, by binding.
type savedEdits map[karmada.Ref][]karmada.MemberEditSpec

// listSavedEdits finds the members' opt-ins, and the edits that are in a copy or wait for their cluster.
// It has each as Current, and keeps no values.
func listSavedEdits(ctx context.Context, client *karmada.Client, s Selection) (savedEdits, error) {
	saved := savedEdits{}
	add := func(record *karmada.MemberEdit) {
		spec, revisions := record.Spec, record.Revisions()
		if spec.Current, spec.Ended, spec.Request = new(karmada.Revision), nil, nil; len(revisions) > 0 && spec.State != karmada.Ended {
			*spec.Current = revisions[0]
		}
		for k := range spec.Current.Keys {
			spec.Current.Keys[k].Template, spec.Current.Keys[k].Member = tree.Value{}, tree.Value{}
		}
		saved[spec.Template.Binding()] = append(saved[spec.Template.Binding()], spec)
	}
	err := s.records(ctx, client, karmada.LabelEditState+"!="+string(karmada.Ended), add)
	if err == nil {
		err = s.records(ctx, client, karmada.LabelEditState+"="+string(karmada.Ended)+","+karmada.LabelEditOptIn, add)
	}
	if apierrors.IsNotFound(err) { // Without the CRD there are none.
		err = nil
	}
	return saved, err
}

// addTo completes an object's rows, and adds one for each cluster that has left and whose edit waits.
func (saved savedEdits) addTo(rows []Row, o Object) []Row {
	for _, spec := range saved[o.Template.Binding()] {
		if uid := spec.Template.UID; o.Metadata != nil && uid != "" && string(uid) != o.Metadata.Get("metadata", "uid").Text() {
			continue
		}
		i := slices.IndexFunc(rows, func(r Row) bool { return r.Cluster == spec.Cluster })
		if spec.State != karmada.Waiting {
			if i >= 0 && !rows[i].NotKept {
				rows[i].addSaved(spec)
			}
		} else if spec.Current.NoValues == "" {
			if i < 0 {
				i, rows = len(rows), append(rows, Row{Template: o.Template, Cluster: spec.Cluster})
			}
			for _, key := range spec.Current.Keys {
				rows[i].WaitingEdits = append(rows[i].WaitingEdits, key.Name())
			}
		}
	}
	slices.SortFunc(rows, func(a, b Row) int { return strings.Compare(a.Cluster, b.Cluster) })
	return rows
}

// addSaved adds the edits that the copy's status cannot show. Of those that it can, the status is newer.
func (r *Row) addSaved(spec karmada.MemberEditSpec) {
	r.TooLargeToSave = spec.Current.NoValues == karmada.NoValuesTooLarge
	for _, key := range spec.Current.Keys {
		if r.Tracked && !strings.HasPrefix(key.Name(), "/") {
			continue
		}
		switch key.Change {
		case karmada.KeyAdded:
			r.Added = append(r.Added, key.Name())
		case karmada.KeyDeleted:
			r.Deleted = append(r.Deleted, key.Name())
		default:
			r.Changed = append(r.Changed, key.Name())
		}
	}
	if !r.Tracked {
		r.Omitted = spec.Current.Omitted
	}
	if !karmada.ReportsEdits(r.GroupVersionKind()) {
		r.Conflicts, r.MemberOptIn = spec.Conflicts, spec.MemberOptIn
	}
}

// Keeping is what Karmada knows of the copies whose edits are kept, beyond their Works.
type Keeping struct {
	// Registration is nil if there is none, or if it may not be read.
	Registration *karmada.Registration
	// edited are the records of the copies that have an edit, or their member's opt-in.
	edited map[karmada.Ref]bool
}

// ReadKeeping reads the records of one namespace, or of all. With an error, it returns what it could read.
func ReadKeeping(ctx context.Context, client *karmada.Client, namespace string) (Keeping, error) {
	k := Keeping{edited: map[karmada.Ref]bool{}}
	query := karmada.Query{Resource: karmada.MemberEdits, Namespace: namespace, MetadataOnly: true}
	err := karmada.List(ctx, client, query, func(record *metav1.PartialObjectMetadata) error {
		if record.Labels[karmada.LabelEditState] == string(karmada.InCopy) || record.Labels[karmada.LabelEditOptIn] == string(interpreter.OptInActive) {
			k.edited[karmada.Ref{Resource: karmada.MemberEdits, Namespace: record.Namespace, Name: record.Name}] = true
		}
		return nil
	})
	if apierrors.IsNotFound(err) {
		err = nil
	}
	k.Registration = readRegistration(ctx, client)
	return k, err
}

// MayHaveEdits reports whether a copy has a saved edit, or anything could keep one.
func (k Keeping) MayHaveEdits(c *Copy, scripts []lua.Load) bool {
	return !isLeftOut(k.Registration, c.Manifest.GroupVersionKind()) && (k.edited[c.recordRef()] || c.MayHaveEdits(scripts))
}

// readRegistration returns nil for a caller who may not read it, as a tenant may not.
func readRegistration(ctx context.Context, client *karmada.Client) *karmada.Registration {
	registration, _ := client.Registration(ctx)
	return registration
}

// isLeftOut reports whether a kind is known not to be registered.
func isLeftOut(r *karmada.Registration, kind schema.GroupVersionKind) bool {
	return r != nil && !r.Retains(kind)
}
