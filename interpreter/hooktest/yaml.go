package hooktest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"holdfast.dev/holdfast/interpreter/tree"
)

// parse reads one YAML or JSON map that is not empty.
func parse(text string) (tree.Value, error) {
	var found tree.Value
	reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(dedent(strings.TrimPrefix(text, "\ufeff")))))
	for {
		source, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			source, err = yaml.YAMLToJSONStrict(source)
		}
		var document tree.Value
		if err == nil {
			document, err = tree.Parse(source)
		}
		switch {
		case err != nil:
			return tree.Value{}, err
		case document.Kind() == tree.Null:
		case found.Exists():
			return tree.Value{}, errors.New("got several YAML documents, want one")
		default:
			found = document
		}
	}
	if found.Kind() != tree.Map || found.Len() == 0 {
		return tree.Value{}, fmt.Errorf("got %s, want a YAML map with at least one field", found.Kind())
	}
	return found, nil
}

// dedent takes the tabs off each line that Go source puts before the first, since YAML allows none.
func dedent(text string) string {
	text = strings.TrimRight(strings.TrimLeft(text, "\r\n"), "\t")
	tabs := text[:len(text)-len(strings.TrimLeft(text, "\t"))]
	return strings.ReplaceAll(text[len(tabs):], "\n"+tabs, "\n")
}

// mergePatch applies an RFC 7386 patch.
func mergePatch(target, patch tree.Value) tree.Value {
	if patch.Kind() != tree.Map {
		return patch
	}
	if target.Kind() != tree.Map {
		target = tree.NewMap(nil)
	}
	for key, value := range patch.Fields() {
		if value.Kind() == tree.Null {
			target = target.Without(key)
		} else {
			target = target.With(mergePatch(target.Get(key), value), key)
		}
	}
	return target
}
