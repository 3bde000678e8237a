package interpreter

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/json"

	"holdfast.dev/holdfast/interpreter/tree"
)

// ObjectFrom returns a typed object, an *unstructured.Unstructured or its map as an Object.
// It needs an apiVersion and a kind, which typed clients leave empty.
func ObjectFrom(object any) (Object, error) {
	root, err := encode(object)
	if err != nil {
		return Object{}, err
	}
	return NewObject(root)
}

// Decode fills in a typed object or an *unstructured.Unstructured, which shares no memory with o.
// Fields that the type does not know are left out. [Typed] changes an object without losing them.
func (o Object) Decode(into any) error { return decode(o.root, into) }

// UnmarshalJSON implements json.Unmarshaler. It keeps a copy of text. Null leaves o as it is.
func (o *Object) UnmarshalJSON(text []byte) error {
	var root tree.Value
	if err := root.UnmarshalJSON(text); err != nil || root.Kind() == tree.Null {
		return err
	}
	parsed, err := NewObject(root)
	if err == nil {
		*o = parsed
	}
	return err
}

func encode(object any) (tree.Value, error) {
	text, err := json.Marshal(object)
	if err != nil {
		return tree.Value{}, fmt.Errorf("encode %T: %w", object, err)
	}
	return tree.Parse(text)
}

// decode reads as an API server does: names are case-sensitive, and whole numbers become int64.
func decode(v tree.Value, into any) error {
	if err := json.Unmarshal(v.AppendJSON(nil), into); err != nil {
		return fmt.Errorf("decode into %T: %w", into, err)
	}
	return nil
}
