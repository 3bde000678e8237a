package interpreter

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter/tree"
)

var (
	badTilde       = regexp.MustCompile(`~([^01]|$)`)
	pointerDecoder = strings.NewReplacer("~1", "/", "~0", "~")
)

// parseFields reads the value of retain-fields.
func parseFields(list string) ([][]string, error) {
	pointers := splitList(list)
	if len(pointers) == 0 {
		return nil, fmt.Errorf("got %s, want at least one JSON pointer", quote(list))
	}
	var paths [][]string
	var mistakes []error
	for _, pointer := range pointers {
		path := strings.Split(pointer, "/")[1:]
		for i := range path {
			path[i] = pointerDecoder.Replace(path[i])
		}
		// Wildcards and spaces would be taken for names, and silently protect nothing.
		switch {
		case pointer[0] != '/' || badTilde.MatchString(pointer) || strings.ContainsAny(pointer, " \t*[") ||
			slices.Contains(path, "") || slices.Contains(path, "-") || len(path) > 100:
			mistakes = append(mistakes, fmt.Errorf("got %s, want a JSON pointer to one field, such as /spec/replicas", quote(pointer)))
		case isReserved(path):
			mistakes = append(mistakes, fmt.Errorf("got %s, which is the object's identity, its status, or Karmada's or Holdfast's own", quote(pointer)))
		}
		paths = append(paths, path)
	}
	return paths, joinMistakes(mistakes[:min(len(mistakes), 5)]...)
}

// isReserved reports whether retain-fields may not name a path. Of the metadata it allows only
// single labels and annotations.
func isReserved(path []string) bool {
	if path[0] != "metadata" {
		return path[0] == "apiVersion" || path[0] == "kind" || path[0] == "status"
	}
	return len(path) != 3 || path[1] != "labels" && path[1] != "annotations" ||
		strings.Contains(path[2], karmadakeys.Domain) || strings.HasPrefix(path[2], "holdfast.dev/")
}

// RetainedFields returns the paths that a manifest's retain-fields names.
func RetainedFields(manifest Object) ([][]string, error) {
	p, err := parsePolicy(manifest.Annotation)
	return p.fields, err
}

func retainFields(r Retained, observed Object, paths [][]string) (Retained, error) {
	for _, path := range paths {
		change := Change{Key: tree.Pointer(path), Action: Unchanged, Reason: "the member and the template agree"}
		result, err := takeField(r.Object.Get(), observed.Get(), path)
		if err != nil {
			return Retained{}, fmt.Errorf("annotation %s: %s: %w", AnnotationRetainFields, quote(change.Key), err)
		}
		if !result.Equal(r.Object.Get()) {
			change.Action, change.Reason = Kept, "retain-fields gives this field to the member"
		}
		r.Object, r.Changes = Object{result}, append(r.Changes, change)
	}
	return r, nil
}

// takeField returns desired with the value that observed has at path, or without one if it has none.
func takeField(desired, observed tree.Value, path []string) (tree.Value, error) {
	switch kind := desired.Kind(); {
	case desired.Get(path...).Equal(observed.Get(path...)):
		return desired, nil
	case len(path) == 0:
		return observed, nil
	case kind == tree.List || observed.Kind() == tree.List && (kind == tree.Absent || kind == tree.Null):
		return takeItem(desired, observed, path)
	case kind != tree.Map && kind != tree.Absent && kind != tree.Null:
		return desired, fmt.Errorf("the template has %s above %s, want a map", kind, quote(path[0]))
	}
	field, err := takeField(desired.Get(path[0]), observed.Get(path[0]), path[1:])
	if field.Kind() == tree.Map && field.Len() == 0 && !observed.Get(path[0]).Exists() {
		field = tree.Value{} // The member has dropped the parent too.
	}
	return desired.With(field, path[0]), err
}

func takeItem(desired, observed tree.Value, path []string) (tree.Value, error) {
	i, err := strconv.Atoi(path[0])
	items, members := desired.Items(), observed.Get(path[0])
	switch isWholeItem := len(path) == 1; {
	case err != nil || i < 0:
		return desired, fmt.Errorf("got %s in a list, want a position", quote(path[0]))
	case !members.Exists() && isWholeItem && i == len(items)-1:
		return tree.NewList(items[:i]...), nil
	case !members.Exists() && isWholeItem:
		return desired, fmt.Errorf("the member has no item %d, and leaving it out would move the template's later ones", i)
	case !members.Exists(): // The member does not have the item yet, so it cannot have edited its fields.
		return desired, nil
	case i == len(items) && isWholeItem:
		return tree.NewList(append(items, members)...), nil
	case i >= len(items):
		return desired, fmt.Errorf("the member has a value there, but the template's list has no item %d", i)
	case !isWholeItem && path[1] != "name" && !items[i].Get("name").Equal(members.Get("name")):
		return desired, fmt.Errorf("item %d has another name in the template than in the member; the list has been reordered", i)
	}
	item, err := takeField(items[i], members, path[1:])
	return desired.With(item, path[0]), err
}
