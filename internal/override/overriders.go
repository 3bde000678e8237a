package override

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

const (
	add     = "add"
	remove  = "remove"
	replace = "replace"
)

// overriders take effect in the order of these fields, whatever the order in the policy.
type overriders struct {
	Images      []imageOverrider `json:"imageOverrider"`
	Commands    []wordsOverrider `json:"commandOverrider"`
	Args        []wordsOverrider `json:"argsOverrider"`
	Labels      []keysOverrider  `json:"labelsOverrider"`
	Annotations []keysOverrider  `json:"annotationsOverrider"`
	Files       []fileOverrider  `json:"fieldOverrider"`
	Plaintext   []operation      `json:"plaintext"`
}

func (all overriders) apply(o interpreter.Object) (_ interpreter.Object, err error) {
	for _, image := range all.Images {
		if o, err = image.apply(o); err != nil {
			return o, fmt.Errorf("imageOverrider: %w", err)
		}
	}
	for _, words := range all.Commands {
		o = words.apply(o, "command")
	}
	for _, words := range all.Args {
		o = words.apply(o, "args")
	}
	for _, keys := range all.Labels {
		o = keys.apply(o, "labels")
	}
	for _, keys := range all.Annotations {
		o = keys.apply(o, "annotations")
	}
	for _, file := range all.Files {
		if o, err = file.apply(o); err != nil {
			return o, fmt.Errorf("fieldOverrider: %s: %w", file.Path, err)
		}
	}
	if len(all.Plaintext) == 0 {
		return o, nil
	}
	text, err := patched(o.Get().AppendJSON(nil), all.Plaintext)
	if err != nil {
		return o, fmt.Errorf("plaintext: %w", err)
	}
	return interpreter.ParseObject(text)
}

// An operation is one step of a JSON patch. It has a Path in an object, or a SubPath in a file.
type operation struct {
	Operator string     `json:"operator"`
	Path     string     `json:"path"`
	SubPath  string     `json:"subPath"`
	Value    tree.Value `json:"value"`
}

func patched(document []byte, operations []operation) ([]byte, error) {
	for _, op := range operations {
		path, value := cmp.Or(op.Path, op.SubPath), tree.NewNull()
		if op.Value.Exists() {
			value = op.Value
		}
		step := tree.NewMap(map[string]tree.Value{"op": tree.NewString(op.Operator), "path": tree.NewString(path), "value": value})
		patch, err := jsonpatch.DecodePatch(tree.NewList(step).AppendJSON(nil))
		if err == nil {
			document, err = patch.Apply(document)
		}
		if err != nil { // The library's text may quote a value.
			return nil, fmt.Errorf("cannot %s %s: there is no such place", op.Operator, path)
		}
	}
	return document, nil
}

// containers returns their paths, for the kinds in which Karmada looks for them. Init containers do not count.
func containers(o interpreter.Object) (paths [][]string) {
	list := []string{"spec", "template", "spec", "containers"}
	if kind := o.GroupVersionKind().Kind; kind == "Pod" {
		list = list[2:]
	} else if !slices.Contains([]string{"DaemonSet", "Deployment", "Job", "ReplicaSet", "StatefulSet"}, kind) {
		return nil
	}
	for i := range o.Get(list...).Items() {
		paths = append(paths, slices.Concat(list, []string{strconv.Itoa(i)}))
	}
	return paths
}

// A wordsOverrider changes a container's command or args.
type wordsOverrider struct {
	Container string   `json:"containerName"`
	Operator  string   `json:"operator"`
	Words     []string `json:"value"`
}

func (w wordsOverrider) apply(o interpreter.Object, field string) interpreter.Object {
	for _, path := range containers(o) {
		if o.Get(path...).Get("name").Text() != w.Container {
			continue
		}
		words := slices.DeleteFunc(slices.Clone(o.Get(path...).Get(field).Items()), func(word tree.Value) bool {
			return w.Operator == remove && slices.Contains(w.Words, word.Text())
		})
		if w.Operator == add {
			for _, word := range w.Words {
				words = append(words, tree.NewString(word))
			}
		}
		o = o.With(tree.NewList(words...), append(path, field)...)
	}
	return o
}

// A keysOverrider changes labels or annotations.
type keysOverrider struct {
	Operator string            `json:"operator"`
	Values   map[string]string `json:"value"`
}

func (k keysOverrider) apply(o interpreter.Object, field string) interpreter.Object {
	for key, value := range k.Values {
		if path := []string{"metadata", field, key}; k.Operator == remove {
			o = o.Without(path...)
		} else if k.Operator == add || o.Get(path...).Exists() {
			o = o.With(tree.NewString(value), path...)
		}
	}
	return o
}

// A fileOverrider patches the JSON or YAML in a string. The file is written anew, and loses its layout and comments.
type fileOverrider struct {
	Path string      `json:"fieldPath"`
	JSON []operation `json:"json"`
	YAML []operation `json:"yaml"`
}

func (f fileOverrider) apply(o interpreter.Object) (interpreter.Object, error) {
	path, err := tree.ParsePointer(f.Path)
	if err != nil || o.Get(path...).Kind() != tree.String {
		return o, errors.New("there is no string")
	}
	var result []byte
	switch file := []byte(o.Get(path...).Text()); {
	case len(f.YAML) > 0:
		if file, err = yaml.YAMLToJSON(file); err != nil {
			return o, errors.New("it is not YAML")
		}
		if result, err = patched(file, f.YAML); err == nil {
			result, err = yaml.JSONToYAML(result)
		}
	case len(f.JSON) > 0:
		if _, err := tree.Parse(file); err != nil {
			return o, errors.New("it is not JSON")
		}
		result, err = patched(file, f.JSON)
	}
	return o.With(tree.NewString(string(result)), path...), err
}
