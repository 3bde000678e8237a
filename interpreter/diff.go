package interpreter

import (
	"maps"
	"slices"
	"strconv"

	"holdfast.dev/holdfast/interpreter/internal/base"
	"holdfast.dev/holdfast/interpreter/tree"
)

// An Edit is one key or field in which a copy differs from its manifest.
type Edit struct {
	Path []string
	// Template and Member are the two values. One is absent if the member added or deleted the key.
	Template, Member tree.Value
	// Position is the place of an item that the member added to a list. 1 is the first, and -1 the last.
	Position int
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

// isEdited defines an edit of the data: the member has changed, added or deleted key since the copy's
// base b, and not a hook. Retain, Inspect and MemberEdits all ask here, and ask the copy's
// provenance whether b came back with a backup.
func isEdited(b *base.Base, byHooks hookValues, key string, member datum) bool {
	return !member.asIn(b, key) && !byHooks.has(key, member)
}

// MemberEdits is [Diff] without the keys in which the copy only lags behind its manifest, or has
// a hook's value. Without a base on both, any difference may be an edit, and all are returned.
func MemberEdits(manifest, member Object) []Edit {
	edits, b := Diff(manifest, member), readBase(member)
	data, err := readData(member)
	if err != nil || b == nil || !hasData(member) || !manifest.hasAnnotation(AnnotationBase) {
		return edits
	}
	byHooks, lags := readHookValues(member), !member.Get(basePath...).Equal(manifest.Get(basePath...))
	written := readProvenance(member)
	return slices.DeleteFunc(edits, func(e Edit) bool {
		key, d := e.Name(), data.find(e.Name())
		return e.isData() && (byHooks.has(key, d) || lags && !isEdited(b, byHooks, key, d) && !written.backupDecides(d))
	})
}

// Diff compares a copy with its manifest, in the order of the paths. Outside the data, a field that only the
// member has counts only if it is retained: a member's API server and controllers add fields of their own.
func Diff(manifest, member Object) []Edit {
	edits := map[string]Edit{}
	add := func(path ...string) {
		if e := (Edit{Path: slices.Clone(path), Template: manifest.Get(path...), Member: member.Get(path...)}); !e.Template.Equal(e.Member) {
			edits[tree.Pointer(path)] = e
		}
	}
	retained, _ := RetainedFields(manifest) // With a mistake, nothing is retained or overwritten.
	onlyRetained := retained != nil && !manifest.hasAnnotation(AnnotationScript)
	isToken := isServiceAccountToken(manifest)
	for field, value := range manifest.Get().WithFields(maps.Collect(member.Get().Fields())).Fields() {
		switch {
		case field == "metadata" || field == "status" || field == "stringData" || isToken:
		case field == "data" || field == "binaryData":
			for key := range value.WithFields(maps.Collect(manifest.Get(field).Fields())).Fields() {
				add(field, key)
			}
		case !onlyRetained: // Any other difference is only in how the member spells a value.
			compareFields(manifest.Get(field), member.Get(field), []string{field}, add)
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

func isPrefix(prefix, path []string) bool {
	return len(prefix) <= len(path) && slices.Equal(prefix, path[:len(prefix)])
}

// compareFields calls found for each field of template that has another value in member.
func compareFields(template, member tree.Value, path []string, found func(...string)) {
	switch kind := template.Kind(); {
	case kind == tree.Absent || kind == tree.Null:
	case kind == tree.Map && (member.Kind() == tree.Map || template.Len() == 0):
		for name, value := range template.Fields() {
			compareFields(value, member.Get(name), append(path, name), found)
		}
	case kind == tree.List && template.Len() == member.Len():
		members := member.Items()
		for i, item := range template.Items() {
			if i < len(members) {
				compareFields(item, members[i], append(path, strconv.Itoa(i)), found)
			}
		}
	default:
		found(path...)
	}
}
