package sandbox

import (
	"errors"
	"fmt"
	"math"
	"sort"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

var errOverflow = errors.New("stack overflow: too deep a recursion, or too many values at once")

func isOverflow(message string) bool {
	return strings.HasSuffix(message, "stack overflow") || strings.HasSuffix(message, "registry overflow")
}

func (c *Call) open(opener glua.LGFunction) *glua.LTable {
	library, _ := c.call(c.state.NewFunction(opener), 1)[0].(*glua.LTable)
	return library
}

// before wraps a library's function so that check runs first.
func before(library *glua.LTable, name string, check func(*glua.LState)) {
	function, _ := library.RawGetString(name).(*glua.LFunction)
	original := function.GFunction
	function.GFunction = func(l *glua.LState) int {
		check(l)
		return original(l)
	}
}

func (c *Call) openLibraries() {
	globals := c.open(glua.OpenBase)
	for _, name := range []string{"dofile", "load", "loadfile", "loadstring", "module", "newproxy", "getfenv", "setfenv", "_printregs"} {
		globals.RawSetString(name, glua.LNil)
	}
	c.state.SetFuncs(globals, map[string]glua.LGFunction{
		"require": c.require, "print": c.log, "pcall": c.pcall, "xpcall": c.xpcall,
		// Lua's collectgarbage would stop the whole server for a collection.
		"collectgarbage": func(l *glua.LState) int { return push(l, glua.LNumber(0)) },
	})
	before(globals, "rawset", func(l *glua.LState) { c.reserveIndex(l.Get(2)) })

	tables := c.open(glua.OpenTable)
	c.state.SetFuncs(tables, map[string]glua.LGFunction{"concat": c.tableConcat, "sort": c.tableSort})
	before(tables, "insert", func(l *glua.LState) {
		if l.GetTop() > 2 {
			c.reserveIndex(l.Get(2))
		}
	})

	// The generator is the process's, so a seed would outlast the call.
	c.state.SetFuncs(c.open(glua.OpenMath), map[string]glua.LGFunction{"randomseed": func(*glua.LState) int { return 0 }})

	system, clock := c.open(glua.OpenOs), c.state.CreateTable(0, 3)
	before(system, "date", func(l *glua.LState) { c.meter.reserve(64 * int64(len(l.OptString(1, "")))) })
	for _, name := range []string{"time", "date", "difftime"} {
		clock.RawSetString(name, system.RawGetString(name))
	}
	globals.RawSetString("os", clock)
	c.openString()
}

func push(l *glua.LState, values ...glua.LValue) int {
	for _, value := range values {
		l.Push(value)
	}
	return len(values)
}

func (c *Call) require(l *glua.LState) int {
	name := l.CheckString(1)
	if c.modules[name] == nil {
		if c.modules == nil {
			c.modules = map[string]glua.LValue{}
		}
		switch name {
		case "kube":
			c.modules[name] = c.kubeModule()
		case "holdfast":
			c.modules[name] = c.holdfastModule()
		case "string", "table", "math", "os":
			c.modules[name] = l.GetGlobal(name)
		default:
			l.RaiseError("require: got %.40q, want kube or holdfast", name)
		}
		l.G.Registry.RawSetString("module "+name, c.modules[name]) // The meter must see what is put in it.
	}
	return push(l, c.modules[name])
}

// protected calls the function at the bottom of the stack. The script cannot catch an exceeded limit.
func (c *Call) protected(l *glua.LState) (failure glua.LValue) {
	err, failed := errors.AsType[*glua.ApiError](l.PCall(l.GetTop()-1, glua.MultRet, nil))
	if !failed {
		l.Insert(glua.LTrue, 1)
		return nil
	}
	c.meter.clearPending()
	if isOverflow(glua.LVAsString(err.Object)) {
		c.meter.abort(errOverflow)
	}
	c.meter.check(0)
	return err.Object
}

func (c *Call) pcall(l *glua.LState) int {
	l.CheckAny(1)
	if failure := c.protected(l); failure != nil {
		return push(l, glua.LFalse, failure)
	}
	return l.GetTop()
}

func (c *Call) xpcall(l *glua.LState) int {
	handler := l.CheckFunction(2)
	l.Remove(2)
	if failure := c.protected(l); failure != nil {
		return push(l, glua.LFalse, c.call(handler, 1, failure)[0])
	}
	return l.GetTop()
}

// concat is the .. operator, for any number of operands.
func (c *Call) concat(l *glua.LState) int {
	for top := l.GetTop(); top > 1; top = l.GetTop() {
		first := top + 1
		for first > 1 && glua.LVCanConvToString(l.Get(first-1)) {
			first--
		}
		var joined glua.LValue
		if first < top {
			joined = c.join("", first, top, l.Get)
		} else {
			first = top - 1
			joined = c.concatByMetamethod(l.Get(first), l.Get(top))
		}
		l.SetTop(first - 1)
		l.Push(joined)
	}
	return 1
}

func (c *Call) concatByMetamethod(left, right glua.LValue) glua.LValue {
	for _, operand := range []glua.LValue{left, right} {
		if method := c.state.GetMetaField(operand, "__concat"); method != glua.LNil {
			return c.call(method, 1, left, right)[0]
		}
	}
	c.state.RaiseError("cannot perform concat operation between %s and %s", left.Type(), right.Type())
	return nil
}

// join returns the values from first to last as one string.
func (c *Call) join(separator string, first, last int, value func(int) glua.LValue) glua.LString {
	var size int64
	for i := first; i <= last; i++ {
		if c.meter.step(); !glua.LVCanConvToString(value(i)) {
			c.state.RaiseError("invalid value (%s) at index %d in table for concat", value(i).Type(), i)
		}
		size += int64(len(glua.LVAsString(value(i))) + len(separator))
	}
	c.meter.reserve(size)
	var joined strings.Builder
	joined.Grow(int(size))
	for i := first; i <= last; i++ {
		if i > first {
			joined.WriteString(separator)
		}
		joined.WriteString(glua.LVAsString(value(i)))
	}
	return glua.LString(joined.String())
}

func (c *Call) tableConcat(l *glua.LState) int {
	table := l.CheckTable(1)
	return push(l, c.join(l.OptString(2, ""), l.OptInt(3, 1), l.OptInt(4, table.Len()), table.RawGetInt))
}

func (c *Call) tableSort(l *glua.LState) int {
	table, order := l.CheckTable(1), l.OptFunction(2, nil)
	c.meter.reserve(16 * int64(table.Len()))
	items := make([]glua.LValue, table.Len())
	for i := range items {
		items[i] = table.RawGetInt(i + 1)
	}
	sort.Slice(items, func(i, j int) bool {
		if c.meter.step(); order != nil {
			return glua.LVAsBool(c.call(order, 1, items[i], items[j])[0])
		}
		return l.LessThan(items[i], items[j])
	})
	for i, item := range items {
		table.RawSetInt(i+1, item)
	}
	return 0
}

// tail is called before each tail call.
func (c *Call) tail(*glua.LState) int {
	if c.tailCalls++; c.tailCalls > maxTailCalls {
		c.meter.abort(errOverflow)
	}
	return 0
}

// index passes on the key of an assignment.
func (c *Call) index(l *glua.LState) int {
	c.reserveIndex(l.Get(1))
	return 1
}

// reserveIndex is needed because gopher-lua fills a table's array up to any index that is assigned.
func (c *Call) reserveIndex(key glua.LValue) {
	const bytesPerSlot = 32 // A value, and the copy that is made while the array grows.
	n, isNumber := key.(glua.LNumber)
	if i := float64(n); isNumber && i > 0 && i < float64(glua.MaxArrayIndex) && i == math.Trunc(i) {
		if int64(i)*bytesPerSlot > c.Limits.memory {
			c.meter.abort(fmt.Errorf("%w for a table with that many places; make a large key a string", c.meter.outOfMemory()))
		}
		c.meter.steps += int(i) / 128
	}
}
