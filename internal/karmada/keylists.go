package karmada

import (
	"maps"
	"slices"
	"strings"

	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// WithKeyLists brings Karmada's lists of a manifest's own keys up to date.
func WithKeyLists(manifest interpreter.Object) interpreter.Object {
	for field, list := range map[string]string{"labels": karmadakeys.ManagedLabels, "annotations": karmadakeys.ManagedAnnotations} {
		if _, hasList := manifest.Annotation(list); hasList {
			keys := slices.Sorted(maps.Keys(maps.Collect(manifest.Get("metadata", field).Fields())))
			manifest = manifest.With(tree.NewString(strings.Join(keys, ",")), "metadata", "annotations", list)
		}
	}
	return manifest
}
