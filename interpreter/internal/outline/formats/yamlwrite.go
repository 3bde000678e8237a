package formats

import (
	"errors"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"holdfast.dev/holdfast/interpreter/internal/outline"
)

// restyleYAML moves a setting between block and flow style. Its value is written in flow style, which
// is valid in both, and as JSON if its new siblings are.
func restyleYAML(n, into *outline.Node) string {
	asJSON := false
	if into.Style == outline.Commas {
		for _, sibling := range into.Children {
			asJSON = asJSON || strings.HasPrefix(sibling.Head+sibling.Text, `"`) || strings.HasPrefix(sibling.Head, "{") && len(sibling.Children) > 0 && strings.HasPrefix(sibling.Children[0].Head, `"`)
		}
	}
	var text strings.Builder
	if into.Style == outline.Lines && into.Kind != outline.Map {
		text.WriteString("- ")
	}
	writeFlow(&text, n, into.Kind == outline.Map, asJSON)
	return text.String()
}

func writeFlow(text *strings.Builder, n *outline.Node, isPair, asJSON bool) {
	if isPair && n.Name == "<<" {
		text.WriteString("<<: ")
	} else if isPair {
		text.WriteString(flowString(n.Name, asJSON) + ": ")
	}
	if n.Kind == outline.Leaf {
		switch before, value, isString := strings.Cut(n.Value, outline.StringMark); {
		case !isString:
			text.WriteString(n.Value)
		case !asJSON && strings.HasPrefix(n.Text, `"`):
			text.WriteString(quoteJSON(value))
		default:
			text.WriteString(before + flowString(value, asJSON))
		}
		return
	}
	brackets, separator := "[]", ""
	if n.Kind == outline.Map {
		brackets = "{}"
	}
	text.WriteString(n.Value + brackets[:1])
	for _, child := range n.Children {
		if child.Kind != outline.Comment {
			text.WriteString(separator)
			writeFlow(text, child, n.Kind == outline.Map, asJSON)
			separator = ", "
		}
	}
	text.WriteString(brackets[1:])
}

var (
	plainWord    = regexp.MustCompile(`^[A-Za-z/][-A-Za-z0-9_./]*$`)
	reservedWord = regexp.MustCompile(`^(?i:true|false|yes|no|on|off|y|n|null)$`)
)

func flowString(value string, asJSON bool) string {
	if !asJSON && plainWord.MatchString(value) && !reservedWord.MatchString(value) {
		return value
	}
	return quoteJSON(value)
}

func quoteJSON(value string) string {
	quoted, _ := jsontext.AppendQuote(nil, value) // The only error reports a replaced byte, which the check then finds.
	return string(quoted)
}

// emptyYAML keeps an emptied block from turning into null.
func emptyYAML(n *outline.Node) string {
	brackets := "[]"
	if n.Kind == outline.Map {
		brackets = "{}"
	}
	if n.Head == "" || strings.HasSuffix(n.Head, " ") {
		return brackets
	}
	return " " + brackets
}

// refuseLostAnchors keeps a change to an anchored value from missing the places where the other side
// has written that value out, as programs do when they read and write YAML.
func refuseLostAnchors(base, member, template *outline.Node) error {
	before := anchors(base, map[string]*outline.Node{})
	if len(before) == 0 {
		return nil
	}
	sides := [2]map[string]*outline.Node{anchors(member, map[string]*outline.Node{}), anchors(template, map[string]*outline.Node{})}
	for name, old := range before {
		for i, own := range sides {
			if other := sides[1-i][name]; own[name] == nil && other != nil && other.Sum() != old.Sum() {
				return errors.New("one side changed a value with an anchor, and the other removed the anchor")
			}
		}
	}
	return nil
}

func anchors(n *outline.Node, found map[string]*outline.Node) map[string]*outline.Node {
	if strings.HasPrefix(n.Value, "&") {
		name, _, _ := strings.Cut(n.Value, " ")
		found[name] = n
	}
	for _, child := range n.Children {
		anchors(child, found)
	}
	return found
}
