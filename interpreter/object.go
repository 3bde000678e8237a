package interpreter

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter/tree"
)

// An Object is a Kubernetes object. It is immutable: With and Without return changed copies.
type Object struct {
	root tree.Value
}

// ParseObject reads an object from JSON. The result points into text, which must not change while
// the result is in use. [Object.Clone] lifts that.
func ParseObject(text []byte) (Object, error) {
	root, err := tree.Parse(text)
	if err != nil {
		return Object{}, err
	}
	return NewObject(root)
}

// NewObject checks that root has a kind, and metadata of the usual shape.
func NewObject(root tree.Value) (Object, error) {
	if root.Kind() != tree.Map {
		return Object{}, fmt.Errorf("got %s, want a Kubernetes object", root.Kind())
	}
	o := Object{root}
	if o.Get("apiVersion").Text() == "" || o.Get("kind").Text() == "" {
		return Object{}, errors.New("the object lacks an apiVersion or a kind")
	}
	if kind := o.Get("metadata").Kind(); kind != tree.Map {
		return Object{}, fmt.Errorf("%s: metadata: got %s, want a map", o, kind)
	}
	for _, field := range []string{"annotations", "labels"} {
		if err := checkStrings(o.Get("metadata", field)); err != nil {
			return Object{}, fmt.Errorf("%s: metadata.%s: %w", o, field, err)
		}
	}
	return o, nil
}

// checkStrings accepts what an API server takes for a map of strings. Null counts as empty.
func checkStrings(v tree.Value) error {
	if kind := v.Kind(); kind != tree.Map && kind != tree.Null && kind != tree.Absent {
		return fmt.Errorf("got %s, want a map of strings", kind)
	}
	for name, value := range v.Fields() {
		if kind := value.Kind(); kind != tree.String && kind != tree.Null {
			return fmt.Errorf("key %s: got %s, want a string; put the value in quotes", quote(name), kind)
		}
	}
	return nil
}

// Get returns what is at path. Without a path it returns the whole object.
func (o Object) Get(path ...string) tree.Value { return o.root.Get(path...) }

// With returns o with value at path, as [tree.Value.With] does. For lists, see [Object.Set].
func (o Object) With(value tree.Value, path ...string) Object {
	return Object{o.root.With(value, path...)}
}

// Set returns o with value at path, as [tree.Value.Set] does: it can append to a list and make one.
func (o Object) Set(value tree.Value, path ...string) (Object, error) {
	root, err := o.root.Set(value, path...)
	return Object{root}, err
}

// Clone returns o in memory of its own, which stays valid when the text behind o is reused.
func (o Object) Clone() Object { return Object{o.root.Clone()} }

// Without returns o with nothing at path.
func (o Object) Without(path ...string) Object { return Object{o.root.Without(path...)} }

// MarshalJSON implements json.Marshaler.
func (o Object) MarshalJSON() ([]byte, error) { return o.root.MarshalJSON() }

// GroupVersionKind returns the object's type.
func (o Object) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(o.Get("apiVersion").Text(), o.Get("kind").Text())
}

// Name returns metadata.name.
func (o Object) Name() string { return o.Get("metadata", "name").Text() }

// Namespace returns metadata.namespace.
func (o Object) Namespace() string { return o.Get("metadata", "namespace").Text() }

// String returns Kind/namespace/name, or Kind/name, and never any of the object's data.
func (o Object) String() string {
	if namespace := o.Namespace(); namespace != "" {
		return o.Get("kind").Text() + "/" + namespace + "/" + o.Name()
	}
	return o.Get("kind").Text() + "/" + o.Name()
}

var identity = [][]string{{"apiVersion"}, {"kind"}, {"metadata", "namespace"}, {"metadata", "name"}}

// ChangedIdentity returns the first of apiVersion, kind, namespace and name in which result differs
// from o. A hook may change none of them.
func (o Object) ChangedIdentity(result tree.Value) (field string, changed bool) {
	for _, path := range identity {
		if !result.Get(path...).Equal(o.Get(path...)) {
			return path[len(path)-1], true
		}
	}
	return "", false
}

// Cluster returns the member that a manifest or copy is for, and "" for a template.
func (o Object) Cluster() string {
	namespace, _ := o.Annotation(karmadakeys.WorkNamespace)
	return strings.TrimPrefix(namespace, karmadakeys.ExecutionPrefix)
}

// Annotation returns an annotation's value and whether it is set.
func (o Object) Annotation(key string) (string, bool) {
	v := o.Get("metadata", "annotations", key)
	return v.Text(), v.Exists()
}

// Label returns a label's value and whether it is set.
func (o Object) Label(key string) (string, bool) {
	v := o.Get("metadata", "labels", key)
	return v.Text(), v.Exists()
}

// TemplateAnnotation is like Annotation, but ignores what a member set on its copy. Karmada mixes
// those keys into the desired object of a Retain request.
func (o Object) TemplateAnnotation(key string) (string, bool) {
	if value, set := o.Annotation(key); set && o.lists(karmadakeys.ManagedAnnotations, key) {
		return value, true
	}
	return "", false
}

// TemplateLabel is like Label, but ignores what a member set on its copy.
func (o Object) TemplateLabel(key string) (string, bool) {
	if value, set := o.Label(key); set && o.lists(karmadakeys.ManagedLabels, key) {
		return value, true
	}
	return "", false
}

// lists reports whether one of Karmada's lists of the template's keys has key.
// Without the list, every key counts as the template's.
func (o Object) lists(list, key string) bool {
	keys, set := o.Annotation(list)
	for from := 0; ; from++ {
		i := strings.Index(keys[min(from, len(keys)):], key)
		if i < 0 || key == "" {
			return !set
		}
		from += i
		if end := from + len(key); (from == 0 || keys[from-1] == ',') && (end == len(keys) || keys[end] == ',') {
			return true
		}
	}
}

func (o Object) hasAnnotation(key string) bool { return o.Get("metadata", "annotations", key).Exists() }

// withAnnotation sets an annotation as the template's, so that Karmada takes it off the copy again.
func (o Object) withAnnotation(key, value string) Object {
	return o.withListed("annotations", karmadakeys.ManagedAnnotations, key, tree.NewString(value))
}

func (o Object) withoutAnnotation(key string) Object {
	if !o.hasAnnotation(key) {
		return o
	}
	return o.withListed("annotations", karmadakeys.ManagedAnnotations, key, tree.Value{})
}

func (o Object) withListed(field, list, key string, value tree.Value) Object {
	o = o.With(value, "metadata", field, key)
	listed, set := o.Annotation(list)
	if !set || o.lists(list, key) == value.Exists() {
		return o
	}
	keys := slices.DeleteFunc(strings.Split(listed, ","), func(k string) bool { return k == key || k == "" })
	if value.Exists() {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return o.With(tree.NewString(strings.Join(keys, ",")), "metadata", "annotations", list)
}

// quote makes a user's text fit for a message.
func quote(text string) string {
	const most = 80
	if len(text) > most {
		return fmt.Sprintf("%q...", text[:most])
	}
	return fmt.Sprintf("%q", text)
}
