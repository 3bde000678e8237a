package sandbox

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	glua "github.com/yuin/gopher-lua"

	"holdfast.dev/holdfast/interpreter/tree"
)

const (
	// maxResult is above the 3 MiB that an API server takes in one request. Each value counts as
	// its text and valueSize more.
	maxResult, valueSize = 4 << 20, 6
	// maxDepth is that of JSON in an API server.
	maxDepth = 10000
)

// shapes are what stands at the same place in the desired and the observed object.
type shapes [2]tree.Value

func (s shapes) get(name string) shapes { return shapes{s[0].Get(name), s[1].Get(name)} }

// An encoder turns one Lua value into JSON.
type encoder struct {
	*Call
	// dropsEmpty leaves out a new, empty table whose type nothing tells, as Karmada does.
	dropsEmpty bool
	size       int
	path       []string
	visiting   map[*glua.LTable]bool
}

func (c *Call) fromLua(v glua.LValue, like shapes, dropsEmpty bool) (tree.Value, error) {
	e := encoder{Call: c, dropsEmpty: dropsEmpty, visiting: map[*glua.LTable]bool{}}
	value, err := e.encode(v, like)
	if err != nil && len(e.path) > 0 && !c.Secret {
		return tree.Value{}, fmt.Errorf("%s: %w", clip(strings.Join(e.path[:min(len(e.path), 12)], ".")), err)
	}
	if !value.Exists() {
		value = tree.NewMap(nil)
	}
	return value, err
}

func (e *encoder) count(bytes int) error {
	e.meter.step()
	if e.size += bytes + valueSize; e.size > maxResult {
		return fmt.Errorf("is larger than %d MiB when written out", maxResult>>20)
	}
	return nil
}

func (e *encoder) encode(v glua.LValue, like shapes) (tree.Value, error) {
	text, _ := v.(glua.LString)
	if err := e.count(len(text)); err != nil {
		return tree.Value{}, err
	}
	switch v := v.(type) {
	case glua.LString:
		if !utf8.ValidString(string(v)) {
			return tree.Value{}, errors.New("got a string that is not UTF-8; put such bytes in base64")
		}
		return tree.NewString(string(v)), nil
	case glua.LNumber:
		return e.number(v)
	case glua.LBool:
		return tree.NewBool(bool(v)), nil
	case *glua.LTable:
		return e.table(v, like)
	default:
		if v == glua.LNil || v == e.nullValue() {
			return tree.NewNull(), nil
		}
		return tree.Value{}, fmt.Errorf("got a %s, want data", v.Type())
	}
}

func (e *encoder) number(n glua.LNumber) (tree.Value, error) {
	spelling, isLarge := e.integers[n]
	switch f := float64(n); {
	case math.IsInf(f, 0) || math.IsNaN(f):
		return tree.Value{}, fmt.Errorf("got %v, want a finite number", f)
	case isLarge:
	case f == math.Trunc(f) && math.Abs(f) < 1<<63:
		spelling = strconv.FormatInt(int64(f), 10)
	default:
		spelling = strconv.FormatFloat(f, 'g', -1, 64)
	}
	return tree.Parse([]byte(spelling))
}

func (e *encoder) table(t *glua.LTable, like shapes) (tree.Value, error) {
	if e.visiting[t] {
		return tree.Value{}, errors.New("got a cycle: the table contains itself")
	}
	if len(e.path) >= maxDepth {
		return tree.Value{}, fmt.Errorf("is nested more than %d deep", maxDepth)
	}
	e.visiting[t] = true
	defer delete(e.visiting, t)

	var names, others int
	t.ForEach(func(key, _ glua.LValue) {
		if key.Type() == glua.LTString {
			names++
		} else {
			others++
		}
	})
	kind := e.origins[t].value.Kind()
	for _, shape := range like {
		if kind != tree.Map && kind != tree.List {
			kind = shape.Kind()
		}
	}
	switch {
	case others > 0 && (names > 0 || others != t.Len()):
		return tree.Value{}, errors.New("got a table with gaps or mixed keys, want a list from 1 up or a map with string keys")
	case others > 0 || names == 0 && kind == tree.List:
		return e.list(t, others, like)
	case names > 0 || kind == tree.Map:
		return e.fields(t, names, like)
	case e.dropsEmpty:
		return tree.Value{}, nil
	default:
		return tree.NewMap(nil), nil
	}
}

// child encodes v, or returns the original if v is still the plain value that was made from it.
func (e *encoder) child(name string, v, was glua.LValue, original tree.Value, like shapes) (tree.Value, error) {
	if v == was && v.Type() != glua.LTTable {
		text, _ := v.(glua.LString)
		return original, e.count(len(name) + len(text))
	}
	if !utf8.ValidString(name) {
		return tree.Value{}, errors.New("got a key that is not UTF-8")
	}
	e.size += len(name)
	e.path = append(e.path, name)
	value, err := e.encode(v, like)
	if err == nil {
		e.path = e.path[:len(e.path)-1]
	}
	return value, err
}

func (e *encoder) list(t *glua.LTable, length int, like shapes) (tree.Value, error) {
	from := e.origins[t]
	originals := from.value.Items()
	unchanged := from.value.Kind() == tree.List && len(originals) == length
	// The first item stands for all, since positions shift.
	like = like.get("0")
	items := make([]tree.Value, length)
	for i := range items {
		var was glua.LValue
		var original tree.Value
		if i < len(originals) {
			was, original = from.children[i], originals[i]
		}
		item, err := e.child(strconv.Itoa(i+1), t.RawGetInt(i+1), was, original, like)
		if err != nil {
			return tree.Value{}, err
		}
		if items[i] = item; !item.Exists() {
			items[i] = tree.NewMap(nil)
		}
		unchanged = unchanged && item.SpelledLike(original)
	}
	if unchanged {
		return from.value, nil
	}
	return tree.NewList(items...), nil
}

func (e *encoder) fields(t *glua.LTable, count int, like shapes) (tree.Value, error) {
	from := e.origins[t]
	changed := map[string]tree.Value{}
	i := 0
	for name, original := range from.value.Fields() {
		v, was := t.RawGetString(name), from.children[i]
		if i++; v != glua.LNil {
			count--
		} else if was != glua.LNil {
			changed[name] = tree.Value{}
			continue
		}
		var inner shapes
		if v.Type() == glua.LTTable {
			inner = like.get(name)
		}
		value, err := e.child(name, v, was, original, inner)
		if err != nil {
			return tree.Value{}, err
		}
		if !value.SpelledLike(original) {
			changed[name] = value
		}
	}
	for key, v := t.Next(glua.LNil); count > 0 && key != glua.LNil; key, v = t.Next(key) {
		if name := key.String(); from.value.Kind() != tree.Map || !from.value.Get(name).Exists() {
			value, err := e.child(name, v, nil, tree.Value{}, like.get(name))
			if err != nil {
				return tree.Value{}, err
			}
			changed[name] = value
			count--
		}
	}
	if from.value.Kind() != tree.Map {
		return tree.NewMap(changed), nil
	}
	return from.value.WithFields(changed), nil
}
