package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json/jsontext"
)

// maxValues bounds the index of one text. Two objects at etcd's 1.5 MiB hold about 450,000 fields.
const maxValues = 1 << 19

var errTooMany = fmt.Errorf("the JSON has more than %d values", maxValues)

// Parse checks that text is one JSON value, nested at most 10,000 deep, and indexes its maps.
// The result points into text, which must not change while the result is in use.
// An error gives a position and never quotes the text, which may be secret.
func Parse(text []byte) (Value, error) {
	return parse(text, false)
}

// Clone returns v in memory of its own, which stays valid when the text behind v is reused.
func (v Value) Clone() Value {
	if v.raw != nil && v.kind == Map {
		return v.cloneParsedMap()
	}
	if v.raw != nil {
		return Value{kind: v.kind, raw: bytes.Clone(v.raw)} // A list is indexed again when it is read.
	}
	v.children = slices.Clone(v.children)
	for i := range v.children {
		v.children[i].value = v.children[i].value.Clone()
	}
	return v
}

// cloneParsedMap parses one copy of the text, where cloning each field would copy it at every level.
func (v Value) cloneParsedMap() Value {
	text := bytes.Clone(v.raw)
	clone, err := parse(text, false)
	if errors.Is(err, errTooMany) { // A map inside a list was not counted the first time.
		clone, err = parse(text, true)
	}
	if err != nil {
		panic("tree: a map that was parsed does not parse again: " + err.Error())
	}
	return clone
}

// opened returns v with its items indexed. Lists are only scanned at first, because the longest
// one in a typical object, managedFields, is never read.
func (v Value) opened() Value {
	if v.kind != List || v.children != nil {
		return v
	}
	opened, err := parse(v.raw, true)
	if err != nil {
		panic("tree: a list that was scanned does not parse: " + err.Error())
	}
	return opened
}

type parser struct {
	decoder jsontext.Decoder
	text    []byte
	// rescan is set for a list that has passed the checks once: nothing in it can be refused.
	rescan bool
	stack  []child
	values int
	// names are recent field names, by their hash. Nearly every request has the same.
	names [512]string
}

func (p *parser) name(raw []byte) string {
	const longest = 128
	inner := raw[1 : len(raw)-1]
	if len(inner) > longest || bytes.IndexByte(inner, '\\') >= 0 {
		return Value{kind: String, raw: raw}.Text()
	}
	slot := &p.names[xxhash.Sum64(inner)%uint64(len(p.names))]
	if *slot != string(inner) {
		*slot = string(inner)
	}
	return *slot
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// Duplicates are dropped after sorting, which is cheaper than having the decoder track names.
var allowDuplicates = jsontext.AllowDuplicateNames(true)

func parse(text []byte, rescan bool) (Value, error) {
	p, _ := parsers.Get().(*parser)
	p.text, p.rescan, p.values = text, rescan, 0
	p.decoder.Reset(bytes.NewBuffer(text), allowDuplicates) // The decoder reads a Buffer in place.
	value, err := p.value()
	if err == nil && len(bytes.TrimLeft(text[p.decoder.InputOffset():], " \t\r\n")) > 0 {
		err = fmt.Errorf("more text follows the JSON value at byte %d", p.decoder.InputOffset())
	}
	if err != nil {
		return Value{}, describe(err, len(text))
	}
	p.text = nil
	parsers.Put(p)
	return value, nil
}

func describe(err error, size int) error {
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the JSON is cut short after %d bytes", size)
	case !errors.As(err, &syntax):
		return err
	case syntax.Err != nil && strings.Contains(syntax.Err.Error(), "max depth"):
		return fmt.Errorf("the JSON is nested more than 10000 deep at byte %d", syntax.ByteOffset)
	default:
		return fmt.Errorf("invalid JSON at byte %d", syntax.ByteOffset)
	}
}

func (p *parser) value() (Value, error) {
	if p.values++; p.values > maxValues && !p.rescan {
		return Value{}, errTooMany
	}
	var kind Kind
	switch p.decoder.PeekKind() {
	case '{':
		return p.collection(Map, '}')
	case '[':
		if p.rescan {
			return p.collection(List, ']')
		}
		kind = List
	case '"':
		kind = String
	case 'n':
		kind = Null
	case 't', 'f':
		kind = Bool
	default:
		kind = Number
	}
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return Value{}, err
	}
	if kind == List && len(raw) > 2*maxValues && exceeds(raw, maxValues) { // A value takes two bytes at least.
		return Value{}, errTooMany
	}
	end := int(p.decoder.InputOffset())
	return Value{kind: kind, raw: p.text[end-len(raw) : end : end]}, nil
}

// exceeds reports whether valid JSON has more than so many names and values.
func exceeds(text []byte, most int) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), allowDuplicates)
	for most >= 0 {
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		if kind := token.Kind(); kind != '}' && kind != ']' {
			most--
		}
	}
	return true
}

func (p *parser) collection(kind Kind, closer jsontext.Kind) (Value, error) {
	if _, err := p.decoder.ReadToken(); err != nil {
		return Value{}, err
	}
	start, floor := int(p.decoder.InputOffset())-1, len(p.stack)
	for p.decoder.PeekKind() != closer {
		var c child
		if kind == Map {
			name, err := p.decoder.ReadValue()
			if err != nil {
				return Value{}, err
			}
			c.name = p.name(name)
		}
		var err error
		if c.value, err = p.value(); err != nil {
			return Value{}, err
		}
		p.stack = append(p.stack, c)
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return Value{}, err
	}
	children := append(make([]child, 0, len(p.stack)-floor), p.stack[floor:]...)
	clear(p.stack[floor:])
	p.stack = p.stack[:floor]
	if kind == Map {
		children = sortFields(children)
	}
	end := int(p.decoder.InputOffset())
	return Value{kind: kind, raw: p.text[start:end:end], children: children}, nil
}

// sortFields orders fields by name. Of several with one name the last counts, as in Kubernetes.
func sortFields(fields []child) []child {
	sorted := true
	for i := 1; sorted && i < len(fields); i++ {
		sorted = fields[i-1].name < fields[i].name
	}
	if sorted {
		return fields
	}
	slices.Reverse(fields)
	slices.SortStableFunc(fields, func(a, b child) int { return strings.Compare(a.name, b.name) })
	return slices.CompactFunc(fields, func(a, b child) bool { return a.name == b.name })
}

// AppendJSON appends the JSON text of v. The absent Value is written as null.
func (v Value) AppendJSON(dst []byte) []byte {
	if v.raw != nil {
		return append(dst, v.raw...)
	}
	if v.kind == Absent {
		return append(dst, "null"...)
	}
	brackets := "[]"
	if v.kind == Map {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i, c := range v.children {
		if i > 0 {
			dst = append(dst, ',')
		}
		if v.kind == Map {
			dst = append(appendQuoted(dst, c.name), ':')
		}
		dst = c.value.AppendJSON(dst)
	}
	return append(dst, brackets[1])
}

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

// UnmarshalJSON implements json.Unmarshaler. It keeps a copy of text.
func (v *Value) UnmarshalJSON(text []byte) (err error) {
	*v, err = Parse(bytes.Clone(text))
	return err
}

func appendQuoted(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // The only error reports a replaced byte.
	return dst
}
