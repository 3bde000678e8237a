package fleet

import (
	"slices"
	"strconv"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// apply makes one edit on an object.
func apply(o interpreter.Object, edit interpreter.Edit) (interpreter.Object, error) {
	if !edit.Member.Exists() {
		return interpreter.NewObject(o.Without(edit.Path...).Get())
	}
	result, err := o.Get().Set(edit.Member, edit.Path...)
	if err != nil {
		return o, err
	}
	if edit.Position != 0 && !o.Get(edit.Path...).Exists() {
		parent := edit.Path[:len(edit.Path)-1]
		items := o.Get(parent...).Items()
		at := edit.Position - 1
		if edit.Position < 0 {
			at = len(items) + 1 + edit.Position
		}
		result = result.With(tree.NewList(slices.Insert(items, min(max(at, 0), len(items)), edit.Member)...), parent...)
	}
	return interpreter.NewObject(result)
}

// positionIn returns the place of the item that a path's last step selects in o, as an Edit's Position.
func positionIn(o interpreter.Object, path []string) int {
	resolved, found := o.Get().Resolve(path)
	if last := len(path) - 1; found && last >= 0 && resolved[last] != path[last] {
		index, _ := strconv.Atoi(resolved[last])
		return index + 1
	}
	return 0
}
