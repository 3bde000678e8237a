package override

import (
	"cmp"
	"encoding/json"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// Replay applies to a template the overriders that Karmada has recorded on the Work of a manifest.
//
// A record lists policies by name and not in the order in which they were applied, and outlives the last
// of them. So where an overrider sets a value outright, the result has the manifest's.
func Replay(template, manifest interpreter.Object, records ...string) (interpreter.Object, error) {
	var outright [][]string
	for _, record := range records {
		var applied []rule
		err := json.Unmarshal([]byte(cmp.Or(record, "[]")), &applied)
		for i := 0; err == nil && i < len(applied); i++ {
			template, err = applied[i].Overriders.apply(template)
			outright = append(outright, applied[i].Overriders.outrightPaths()...)
		}
		if err != nil {
			return template, err
		}
	}
	for _, path := range outright {
		template = template.With(manifest.Get(path...), path...)
	}
	return template, nil
}

// outrightPaths returns where a value is set or removed, whatever the template has there.
func (all overriders) outrightPaths() (paths [][]string) {
	for field, list := range map[string][]keysOverrider{"labels": all.Labels, "annotations": all.Annotations} {
		for _, keys := range list {
			for key := range keys.Values {
				paths = append(paths, []string{"metadata", field, key})
			}
		}
	}
	for _, op := range all.Plaintext {
		if path, _ := tree.ParsePointer(op.Path); len(path) > 0 {
			paths = append(paths, path)
		}
	}
	return paths
}
