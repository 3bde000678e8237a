package sandbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	glua "github.com/yuin/gopher-lua"
	"go.yaml.in/yaml/v3"

	"holdfast.dev/holdfast/interpreter/tree"
)

// setYAML changes one field, and keeps the comments, order and spelling of all others.
func (c *Call) setYAML(l *glua.LState) int {
	path, document := l.CheckTable(2), c.parseYAML(l, "yaml.set")
	_, err := c.fromYAML(document.Content[0], 0) // Checks the depth.
	raise(l, "yaml.set", err)
	if path.Len() == 0 || path.Len() > maxYAMLDepth {
		l.ArgError(2, "want a list of keys")
	}
	remove, node := l.Get(3) == glua.LNil, document.Content[0]
	for depth := 1; depth <= path.Len(); depth++ {
		if node.ShortTag() == "!!null" {
			*node = yaml.Node{Kind: yaml.MappingNode}
		}
		if node.Kind != yaml.MappingNode {
			raise(l, "yaml.set", fmt.Errorf("line %d: want a map, and no alias of one", node.Line))
		}
		key, i := glua.LVAsString(path.RawGetInt(depth)), 0
		for i < len(node.Content) && node.Content[i].Value != key {
			i += 2
		}
		switch {
		case i == len(node.Content) && remove:
			return c.handOver(l, l.Get(1))
		case i == len(node.Content):
			node.Content = append(node.Content, c.nodeOf(l, "yaml.set", glua.LString(key)), &yaml.Node{Kind: yaml.MappingNode})
		case remove && depth == path.Len():
			node.Content = slices.Delete(node.Content, i, i+2)
			return c.writeYAML(l, "yaml.set", document)
		}
		node = node.Content[i+1]
	}
	replacement := c.nodeOf(l, "yaml.set", l.Get(3))
	replacement.Anchor, replacement.LineComment = node.Anchor, node.LineComment
	*node = *replacement
	return c.writeYAML(l, "yaml.set", document)
}

func (c *Call) encodeYAML(l *glua.LState) int {
	return c.writeYAML(l, "yaml.encode", c.nodeOf(l, "yaml.encode", l.CheckAny(1)))
}

func (c *Call) nodeOf(l *glua.LState, function string, v glua.LValue) *yaml.Node {
	value, err := c.fromLua(v, shapes{}, false)
	raise(l, function, err)
	node, err := c.toYAML(value, 0)
	raise(l, function, err)
	return node
}

func (c *Call) writeYAML(l *glua.LState, function string, node *yaml.Node) int {
	avoidBlockStyle(node)
	out := &buffer{meter: c.meter}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	raise(l, function, errors.Join(encoder.Encode(node), encoder.Close()))
	return c.handOver(l, glua.LString(out.String()))
}

// avoidBlockStyle quotes the strings that would not read back from the encoder's block style: those
// that begin with a space, and those with unusual line breaks.
func avoidBlockStyle(node *yaml.Node) {
	first, _ := utf8.DecodeRuneInString(node.Value)
	if unicode.IsSpace(first) || strings.ContainsAny(node.Value, "\r\u0085\u2028\u2029\ufeff") {
		node.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		avoidBlockStyle(child)
	}
}

func (b *buffer) Write(p []byte) (int, error) {
	b.meter.step()
	b.add(string(p))
	return len(p), nil
}

func (c *Call) toYAML(v tree.Value, depth int) (*yaml.Node, error) {
	const nodeCost = 600 // The node, and the emitter's event for it.
	if c.meter.charge(nodeCost); depth > maxYAMLDepth {
		return nil, errYAMLDepth
	}
	node, children := &yaml.Node{Kind: yaml.SequenceNode}, v.Items()
	switch v.Kind() {
	case tree.List:
	case tree.Map:
		node.Kind = yaml.MappingNode
		for name, value := range v.Fields() {
			children = append(children, tree.NewString(name), value)
		}
	case tree.String:
		node.SetString(v.Text())
		if _, isJSON := jsonScalar(node.Value); isJSON || node.Value == "<<" || isOldBoolean(node.Value) || strings.Trim(node.Value, "0123456789:._+-") == "" {
			node.Style = yaml.DoubleQuotedStyle // YAML 1.1 would read a boolean, or 1:30 as a number.
		}
	default:
		node.Kind, node.Value = yaml.ScalarNode, string(v.AppendJSON(nil))
	}
	for _, child := range children {
		childNode, err := c.toYAML(child, depth+1)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, childNode)
	}
	return node, nil
}

func isOldBoolean(text string) bool {
	switch strings.ToLower(text[:min(len(text), 4)]) {
	case "y", "n", "yes", "no", "on", "off":
		return true
	default:
		return false
	}
}
