package sandbox

import (
	"reflect"
	"unsafe"

	glua "github.com/yuin/gopher-lua"
)

// sizeOf estimates the bytes that an interpreter can reach, and stops counting once past limit.
// It goes by reflection because registers, varargs and a table's capacity are not exported.
func sizeOf(state *glua.LState, limit int64) int64 {
	w := walker{limit: limit, seen: map[unsafe.Pointer]struct{}{}, queue: []reflect.Value{reflect.ValueOf(state).Elem()}}
	for len(w.queue) > 0 && w.size <= limit {
		next := w.queue[len(w.queue)-1]
		w.queue = w.queue[:len(w.queue)-1]
		w.visit(next)
	}
	return w.size
}

type walker struct {
	size, limit int64
	seen        map[unsafe.Pointer]struct{}
	queue       []reflect.Value
}

// shared are the types behind which nothing belongs to the script.
var shared = map[reflect.Type]bool{
	reflect.TypeFor[*glua.FunctionProto](): true,
	reflect.TypeFor[*glua.LNilType]():      true,
	reflect.TypeFor[*glua.LState]():        true,
	reflect.TypeFor[*meter]():              true,
}

var nilType = reflect.TypeFor[*glua.LNilType]()

func (w *walker) isNew(p unsafe.Pointer) bool {
	_, seen := w.seen[p]
	w.seen[p] = struct{}{}
	return !seen
}

// visit counts what v refers to. Its own bytes have been counted by whatever holds it.
func (w *walker) visit(v reflect.Value) {
	const (
		// shortString is the length up to which counting a string twice is cheaper than remembering it.
		shortString = 64
		// gopher-lua makes maps with room for 32 entries, and Go keeps them between half and 7/8 full.
		fewestSlots, slotsPerEntry = 64, 2
	)
	switch v.Kind() {
	case reflect.String:
		if v.Len() <= shortString || w.isNew(v.UnsafePointer()) {
			w.size += int64(v.Len())
		}
	case reflect.Interface:
		if v = v.Elem(); v.IsValid() && v.Type() != nilType {
			if v.Kind() != reflect.Pointer {
				w.size += int64(v.Type().Size())
			}
			w.visit(v)
		}
	case reflect.Pointer:
		if !v.IsNil() && !shared[v.Type()] && w.isNew(v.UnsafePointer()) {
			w.size += int64(v.Type().Elem().Size())
			w.queue = append(w.queue, v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			w.visit(v.Field(i))
		}
	case reflect.Slice:
		w.size += int64(v.Cap()) * int64(v.Type().Elem().Size())
		fallthrough
	case reflect.Array:
		for i := 0; i < v.Len() && w.size <= w.limit; i++ {
			w.visit(v.Index(i))
		}
	case reflect.Map:
		if v.IsNil() {
			return
		}
		// A table's keys stand in a list of their own, and this map only finds their positions.
		isIndex := v.Type().Elem().Kind() == reflect.Int
		slots := max(slotsPerEntry*v.Len(), fewestSlots)
		if isIndex {
			slots = max(slotsPerEntry*v.Len(), 8)
		}
		w.size += int64(slots) * int64(v.Type().Key().Size()+v.Type().Elem().Size())
		for entries := v.MapRange(); !isIndex && w.size <= w.limit && entries.Next(); {
			w.visit(entries.Value())
		}
	default:
	}
}
