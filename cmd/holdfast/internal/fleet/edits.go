package fleet

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"holdfast.dev/holdfast/interpreter"

	"holdfast.dev/holdfast/interpreter/tree"
)

// An Edit is one key or field in which a copy differs from its manifest.
type Edit struct {
	Path             []string
	Template, Member tree.Value
}

// Name returns the key of the data, or else a JSON pointer.
func (e Edit) Name() string {
	if e.isData() {
		return e.Path[1]
	}
	return tree.Pointer(e.Path)
}

// Equal reports whether both are the same edit.
func (e Edit) Equal(other Edit) bool {
	return slices.Equal(e.Path, other.Path) && e.Template.Equal(other.Template) && e.Member.Equal(other.Member)
}

func (e Edit) isData() bool {
	return len(e.Path) == 2 && (e.Path[0] == "data" || e.Path[0] == "binaryData")
}

// Edits compares a fetched copy with its manifest. Outside the data, a field that only the member has
// counts only if it is retained: a member's API server and controllers add fields of their own.
func (c *Copy) Edits() []Edit {
	edits := map[string]Edit{}
	add := func(path ...string) {
		if template, member := c.Manifest.Get(path...), c.Member.Get(path...); !template.Equal(member) {
			edits[tree.Pointer(path)] = Edit{slices.Clone(path), template, member}
		}
	}
	retained, _ := interpreter.RetainedFields(c.Manifest) // With a mistake, nothing is retained or overwritten.
	onlyRetained := retained != nil && !hasAnnotation(c.Manifest, interpreter.AnnotationScript)
	isToken := c.Manifest.Get("type").Text() == "kubernetes.io/service-account-token"
	for field, value := range c.Manifest.Get().WithFields(maps.Collect(c.Member.Get().Fields())).Fields() {
		switch {
		case field == "metadata" || field == "status" || field == "stringData" || isToken:
		case field == "data" || field == "binaryData":
			for key := range value.WithFields(maps.Collect(c.Manifest.Get(field).Fields())).Fields() {
				add(field, key)
			}
		case !onlyRetained: // Any other difference is only in how the member spells a value.
			compare(c.Manifest.Get(field), c.Member.Get(field), []string{field}, add)
		}
	}
	for _, path := range retained {
		add(path...)
	}
	var sorted []Edit
	for _, pointer := range slices.Sorted(maps.Keys(edits)) {
		// What lies within another edit is part of it.
		if !slices.ContainsFunc(sorted[max(len(sorted)-8, 0):], func(e Edit) bool { return isPrefix(e.Path, edits[pointer].Path) }) {
			sorted = append(sorted, edits[pointer])
		}
	}
	return sorted
}

// OwnEdits leaves out of Edits the keys in which the copy only lags behind its manifest.
func (c *Copy) OwnEdits() []Edit {
	edits := c.Edits()
	own, _ := interpreter.Inspect(c.Member)
	base := []string{"metadata", "annotations", interpreter.AnnotationBase}
	if !c.IsStamped() || !own.Tracked || own.Omitted > 0 || c.Member.Get(base...).Equal(c.Manifest.Get(base...)) {
		return edits
	}
	keys := slices.Concat(own.Changed, own.Added, own.Deleted)
	return slices.DeleteFunc(edits, func(e Edit) bool { return e.isData() && !slices.Contains(keys, e.Name()) })
}

func isPrefix(prefix, path []string) bool {
	return len(prefix) <= len(path) && slices.Equal(prefix, path[:len(prefix)])
}

// compare calls found for each field of template that member has otherwise.
func compare(template, member tree.Value, path []string, found func(...string)) {
	switch kind := template.Kind(); {
	case kind == tree.Absent || kind == tree.Null:
	case kind == tree.Map && (member.Kind() == tree.Map || template.Len() == 0):
		for name, value := range template.Fields() {
			compare(value, member.Get(name), append(path, name), found)
		}
	case kind == tree.List && template.Len() == member.Len():
		members := member.Items()
		for i, item := range template.Items() {
			if i < len(members) {
				compare(item, members[i], append(path, strconv.Itoa(i)), found)
			}
		}
	default:
		found(path...)
	}
}

// Summary joins the first few items, and counts the rest.
func Summary(items []string, few int) string {
	if len(items) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), len(items)-few)
	}
	return strings.Join(items, ", ")
}
