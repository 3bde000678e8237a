package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	glua "github.com/yuin/gopher-lua"
	"go.yaml.in/yaml/v3"

	"holdfast.dev/holdfast/interpreter/tree"
)

// maxYAMLDepth bounds indentation, which grows with the square of the depth, and ends alias cycles.
const maxYAMLDepth = 100

var errYAMLDepth = fmt.Errorf("is nested more than %d deep", maxYAMLDepth)

// parseYAML returns the one document in the first argument. An empty text counts as an empty map.
func (c *Call) parseYAML(l *glua.LState, function string) *yaml.Node {
	text := l.CheckString(1)
	c.meter.charge(parseCost * int64(len(text)))
	var found *yaml.Node
	for decoder := yaml.NewDecoder(meteredReader{strings.NewReader(text), c.meter}); ; {
		document := new(yaml.Node)
		err := decoder.Decode(document)
		if errors.Is(err, io.EOF) {
			return cmp.Or(found, &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}})
		}
		if raise(l, function, err); document.Content[0].ShortTag() == "!!null" {
			continue
		}
		if found != nil {
			raise(l, function, errors.New("got several documents, want one"))
		}
		found = document
	}
}

func (c *Call) decodeYAML(l *glua.LState) int {
	value, err := c.fromYAML(c.parseYAML(l, "yaml.decode").Content[0], 0)
	raise(l, "yaml.decode", err)
	return c.handOverDecoded(l, value)
}

// A meteredReader lets the meter check the limits while a parser runs.
type meteredReader struct {
	io.Reader
	meter *meter
}

func (r meteredReader) Read(p []byte) (int, error) {
	r.meter.step()
	return r.Reader.Read(p)
}

// fromYAML charges for each use of an alias, so that a small text cannot expand beyond the budget.
func (c *Call) fromYAML(node *yaml.Node, depth int) (tree.Value, error) {
	if c.meter.charge(int64(entryCost + 2*len(node.Value))); depth > maxYAMLDepth {
		return tree.Value{}, errYAMLDepth
	}
	if node.Kind == yaml.AliasNode {
		return c.fromYAML(node.Alias, depth+1)
	}
	children := make([]tree.Value, len(node.Content))
	for i, child := range node.Content {
		var err error
		if children[i], err = c.fromYAML(child, depth+1); err != nil {
			return tree.Value{}, err
		}
	}
	switch node.Kind {
	case yaml.SequenceNode:
		return tree.NewList(children...), nil
	case yaml.MappingNode:
		return mapping(node.Content, children)
	default:
		return scalar(node)
	}
}

func mapping(nodes []*yaml.Node, children []tree.Value) (tree.Value, error) {
	fields := map[string]tree.Value{}
	var inherited []tree.Value
	for i := 0; i < len(nodes); i += 2 {
		switch key, value := nodes[i], children[i+1]; {
		case key.ShortTag() == "!!merge":
			inherited = append(append(inherited, value), value.Items()...)
		case key.Kind != yaml.ScalarNode || fields[key.Value].Exists():
			return tree.Value{}, fmt.Errorf("line %d: the key is repeated, or is no plain text", key.Line)
		default:
			fields[key.Value] = value
		}
	}
	for _, parent := range inherited {
		for name, value := range parent.Fields() {
			if !fields[name].Exists() {
				fields[name] = value
			}
		}
	}
	return tree.NewMap(fields), nil
}

// jsonScalar reads a number, a boolean or null as it is spelled, however large.
func jsonScalar(text string) (tree.Value, bool) {
	if text == "" || strings.ContainsAny(text[:1], `"[{ `) {
		return tree.Value{}, false
	}
	value, err := tree.Parse([]byte(text))
	return value, err == nil
}

func scalar(node *yaml.Node) (tree.Value, error) {
	if exact, isJSON := jsonScalar(node.Value); isJSON && node.Style == 0 {
		return exact, nil
	}
	switch node.ShortTag() {
	case "!!null", "!!bool", "!!int", "!!float":
	default:
		return tree.NewString(node.Value), nil
	}
	var value any // Spelled in a way that JSON lacks, such as ~, True or 0x1f.
	if err := node.Decode(&value); err != nil {
		return tree.Value{}, err
	}
	text, err := json.Marshal(value)
	if err != nil {
		return tree.Value{}, fmt.Errorf("line %d: want a finite number", node.Line)
	}
	return tree.Parse(text)
}
