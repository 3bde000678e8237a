package syntax

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

func readJSON(text []byte, r repeats) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	if !r.jsonValue(decoder, scope{}) {
		return false
	}
	_, err := decoder.ReadToken()
	return errors.Is(err, io.EOF)
}

func (r repeats) jsonValue(decoder *jsontext.Decoder, in scope) bool {
	token, err := decoder.ReadToken()
	opener := token.Kind()
	if err != nil || opener != '{' && opener != '[' {
		return err == nil
	}
	for next := decoder.PeekKind(); next != '}' && next != ']'; next = decoder.PeekKind() {
		inner := scope{name: in.name}
		if opener == '{' {
			name, err := decoder.ReadToken()
			if err != nil {
				return false
			}
			inner = r.note(&in, name.String())
		}
		if !r.jsonValue(decoder, inner) {
			return false
		}
	}
	_, err = decoder.ReadToken()
	return err == nil
}

func readYAML(text []byte, r repeats) bool {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			return errors.Is(err, io.EOF)
		}
		r.yamlNode(&document, scope{})
	}
}

// yamlNode does not follow aliases, so its work is bounded by the text.
func (r repeats) yamlNode(node *yaml.Node, in scope) {
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode {
			r.yamlNode(child, scope{name: in.name})
		} else if i%2 == 1 {
			r.yamlNode(child, r.note(&in, node.Content[i-1].Value))
		}
	}
}

// readTOML notes nothing, because a repeat is a syntax error there.
func readTOML(text []byte, _ repeats) bool {
	var discarded struct{}
	return toml.Unmarshal(text, &discarded) == nil
}

// readXML takes an element's name, with any attribute that names it further, for a setting.
func readXML(text []byte, r repeats) bool {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil } // A ConfigMap holds UTF-8.
	open, roots := []scope{{}}, 0
	for {
		token, err := decoder.Token()
		if err != nil {
			return errors.Is(err, io.EOF) && roots == 1
		}
		switch element := token.(type) {
		case xml.StartElement:
			if len(open) == 1 {
				roots++
			}
			setting := element.Name.Local
			for _, attribute := range element.Attr {
				if slices.Contains([]string{"name", "key", "id"}, strings.ToLower(attribute.Name.Local)) {
					setting += " " + attribute.Value
				}
			}
			inner := r.note(&open[len(open)-1], setting)
			for _, attribute := range element.Attr {
				r.note(&inner, "@"+attribute.Name.Space+attribute.Name.Local)
			}
			open = append(open, inner)
		case xml.EndElement:
			open = open[:len(open)-1]
		}
	}
}
