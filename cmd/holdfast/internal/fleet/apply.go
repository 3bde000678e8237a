package fleet

import (
	"cmp"
	"slices"
	"strconv"

	"holdfast.dev/holdfast/interpreter"
)

// apply makes one edit on an object.
func apply(o interpreter.Object, edit interpreter.Edit) (interpreter.Object, error) {
	result, err := interpreter.Apply(o, []interpreter.Edit{edit})
	if err != nil {
		return o, err
	}
	return interpreter.NewObject(result.Get())
}

// inTurn orders edits to be made one by one: added items come last and from the top down, so that each position is right.
func inTurn(edits []interpreter.Edit) []interpreter.Edit {
	return slices.SortedStableFunc(slices.Values(edits), func(a, b interpreter.Edit) int {
		return cmp.Compare(uint(a.Position), uint(b.Position)) //nolint:gosec // A position from the end sorts after all others.
	})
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
