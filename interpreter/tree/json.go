package tree

import (
	"bytes"
	"slices"
)

// Clone returns v in memory of its own, which stays valid when the text behind v is reused.
func (v Value) Clone() Value {
	if v.raw != nil {
		return v.movedTo(bytes.Clone(v.raw))
	}
	v.children = slices.Clone(v.children)
	for i := range v.children {
		v.children[i].value = v.children[i].value.Clone()
	}
	return v
}

// movedTo returns a parsed value that points into a copy of its text.
func (v Value) movedTo(text []byte) Value {
	if v.kind != Map {
		return Value{kind: v.kind, raw: text} // A list is indexed again when it is read.
	}
	clone, err := parse(text, true)
	if err != nil {
		panic("tree: a map that was parsed does not parse again: " + err.Error())
	}
	return clone
}

// AppendJSON appends the JSON text of v. The absent Value is written as null.
func (v Value) AppendJSON(dst []byte) []byte {
	if v.raw != nil {
		return append(dst, v.raw...)
	}
	if v.kind == Absent {
		return append(dst, "null"...)
	}
	brackets := "[]"
	if v.kind == Map {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i, c := range v.children {
		if i > 0 {
			dst = append(dst, ',')
		}
		if v.kind == Map {
			dst = append(appendQuoted(dst, c.name), ':')
		}
		dst = c.value.AppendJSON(dst)
	}
	return append(dst, brackets[1])
}

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

// UnmarshalJSON implements json.Unmarshaler. It keeps a copy of text.
func (v *Value) UnmarshalJSON(text []byte) (err error) {
	*v, err = Parse(bytes.Clone(text))
	return err
}
