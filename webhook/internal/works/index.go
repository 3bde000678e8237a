// Package works looks after Works on a live Karmada: it decides their deletions, follows those that
// are held, and has Karmada look at them again when nothing else would.
package works

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter"
)

// An entry is all that is kept in memory of a Work. It has no manifest.
type entry struct {
	metav1.ObjectMeta
	binding       karmada.Ref
	permanentID   string
	held, removal *karmada.Hold
}

func newEntry(meta *metav1.ObjectMeta) *entry {
	return &entry{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID, ResourceVersion: meta.ResourceVersion,
			Generation: meta.Generation, DeletionTimestamp: meta.DeletionTimestamp,
		},
		binding:     karmada.BindingOf(meta.Annotations),
		permanentID: meta.Labels[karmadakeys.WorkID],
		held:        karmada.ParseHold(meta.Annotations[karmada.AnnotationHeld]),
		removal:     karmada.ParseHold(meta.Annotations[karmada.AnnotationRemovalHeld]),
	}
}

func (e *entry) ref() karmada.Ref {
	return karmada.Ref{Resource: karmada.Works, Namespace: e.Namespace, Name: e.Name}
}

func (e *entry) cluster() string { return karmada.ClusterOf(e.Namespace) }

func (e *entry) marked() bool {
	return e.DeletionTimestamp == nil && (e.held != nil || e.removal != nil)
}

// neighbourhood groups the Works that can depend on each other: one cluster, one template namespace.
func (e *entry) neighbourhood() string { return e.Namespace + "/" + e.binding.Namespace }

// canDepend rules out the two kinds that are most numerous and never need another object.
// A binding's name ends in its template's kind.
func (e *entry) canDepend() bool {
	return e.binding.Namespace != "" &&
		!strings.HasSuffix(e.binding.Name, "-configmap") && !strings.HasSuffix(e.binding.Name, "-secret")
}

const (
	byBinding = "binding"
	byParents = "parents"
	byMark    = "mark"
)

// An Index knows the metadata of every Work.
type Index struct {
	informer cache.SharedIndexInformer
}

// NewIndex returns an Index that fills once Run is called.
func NewIndex(client *karmada.Client) (*Index, error) {
	informer, err := client.MetadataInformer(karmada.Query{Resource: karmada.Works})
	if err != nil {
		return nil, err
	}
	err = informer.SetTransform(func(object any) (any, error) {
		if work, ok := object.(*metav1.PartialObjectMetadata); ok {
			return newEntry(&work.ObjectMeta), nil
		}
		return object, nil
	})
	if err != nil {
		return nil, err
	}
	return &Index{informer}, informer.AddIndexers(cache.Indexers{
		byBinding: indexer(func(e *entry) (string, bool) { return e.binding.String(), e.binding.Name != "" }),
		byParents: indexer(func(e *entry) (string, bool) { return e.neighbourhood(), e.canDepend() }),
		byMark:    indexer(func(e *entry) (string, bool) { return "", e.marked() }),
	})
}

func indexer(key func(*entry) (string, bool)) cache.IndexFunc {
	return func(object any) ([]string, error) {
		e, ok := object.(*entry)
		if !ok {
			return nil, fmt.Errorf("got %T, want an entry", object)
		}
		if k, indexed := key(e); indexed {
			return []string{k}, nil
		}
		return nil, nil
	}
}

// Run watches until ctx ends.
func (x *Index) Run(ctx context.Context) { x.informer.RunWithContext(ctx) }

// Synced reports whether the first list has arrived.
func (x *Index) Synced() bool { return x.informer.HasSynced() }

func (x *Index) get(namespace, name string) *entry {
	object, _, _ := x.informer.GetStore().GetByKey(namespace + "/" + name)
	e, _ := object.(*entry)
	return e
}

func (x *Index) find(index, key string) []*entry {
	objects, _ := x.informer.GetIndexer().ByIndex(index, key) // Fails only for an unknown index.
	entries := make([]*entry, 0, len(objects))
	for _, object := range objects {
		if e, ok := object.(*entry); ok && e.DeletionTimestamp == nil {
			entries = append(entries, e)
		}
	}
	return entries
}

// Vouches reports whether manifest carries the random ID of a stored Work. Anyone can send a
// request, but only those who can read the Work or the copy know that.
func (x *Index) Vouches(manifest interpreter.Object) bool {
	namespace, _ := manifest.Annotation(karmadakeys.WorkNamespace)
	name, _ := manifest.Annotation(karmadakeys.WorkName)
	id, _ := manifest.Label(karmadakeys.WorkID)
	e := x.get(namespace, name)
	return e != nil && id != "" && e.permanentID == id && e.binding.Namespace == manifest.Namespace() &&
		e.binding.Name == karmada.BindingName(manifest.GroupVersionKind().Kind, manifest.Name())
}

// Held counts the Works that a pause keeps, and those among them for which a change waits.
func (x *Index) Held() (held, waiting int) {
	for _, e := range x.find(byMark, "") {
		held++
		if e.removal != nil || e.held.Waiting {
			waiting++
		}
	}
	return held, waiting
}
