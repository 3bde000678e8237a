package tree

import (
	"fmt"
	"strconv"
)

// Set returns v with value at path, or an error that says why the path leads nowhere.
//
// In a list, the index after the last item appends, and so does "-", as in a JSON patch, and a last
// step that is a selector which no item matches. A parent that is missing or null is made: a list
// if the next step is one of those, and otherwise a map.
// To make a map whose first key is a number, use [Value.With].
// The absent Value removes what is at path, as [Value.Without] does.
func (v Value) Set(value Value, path ...string) (Value, error) {
	if !value.Exists() {
		return v.Without(path...), nil
	}
	return v.set(value, path, 0)
}

func (v Value) set(value Value, path []string, depth int) (Value, error) {
	if depth == len(path) {
		return value, nil
	}
	step := path[depth]
	index, err := strconv.Atoi(step)
	isIndex := err == nil && index >= 0 && strconv.Itoa(index) == step
	if v = v.opened(); v.kind == Absent || v.kind == Null {
		if v = NewMap(nil); isIndex || step == "-" || IsSelector(step) {
			v = NewList()
		}
	}
	selects := v.kind == List && IsSelector(step)
	appends := v.kind == List && (step == "-" || isIndex && index == v.Len()) || selects && !v.Get(step).Exists()
	switch {
	case selects && appends && depth < len(path)-1:
		return Value{}, fmt.Errorf("set %q: the list at %q has no item %q", Pointer(path), Pointer(path[:depth]), step)
	case v.kind != List && v.kind != Map:
		return Value{}, fmt.Errorf("set %q: got %s at %q, want a map or a list", Pointer(path), v.kind, Pointer(path[:depth]))
	case v.kind == List && !appends && !selects && (!isIndex || index > v.Len()):
		return Value{}, fmt.Errorf(`set %q: got %q for the list at %q, want an index up to %d, or "-"`, Pointer(path), step, Pointer(path[:depth]), v.Len())
	}
	item, err := v.Get(step).set(value, path, depth+1)
	if err != nil {
		return Value{}, err
	}
	if appends {
		return NewList(append(v.Items(), item)...), nil
	}
	return v.With(item, step), nil
}
