package sandbox

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"holdfast.dev/holdfast/interpreter/tree"
)

// values remembers what Lua cannot express of the JSON that a call was given, so that whatever the
// script leaves alone goes back exactly.
type values struct {
	origins map[*glua.LTable]origin
	// integers has the spelling of each integer beyond 2^53, by the number that stands for it.
	integers map[glua.LNumber]string
	null     *glua.LUserData
}

// An origin is the JSON that a table was made from, and the Lua value of each field or item then.
type origin struct {
	value    tree.Value
	children []glua.LValue
}

// What a table and each of its entries take in gopher-lua and in origins, roughly.
const tableCost, entryCost = 700, 160

func (c *Call) nullValue() glua.LValue {
	if c.null == nil {
		c.null = c.state.NewUserData()
	}
	return c.null
}

// newTable returns a table for value, with room for so many children.
func (c *Call) newTable(value tree.Value, children []glua.LValue) *glua.LTable {
	if c.origins == nil {
		c.origins = map[*glua.LTable]origin{}
	}
	c.meter.charge(tableCost + entryCost*int64(len(children)))
	items, fields := len(children), 0
	if value.Kind() == tree.Map {
		items, fields = 0, items
	}
	table := c.state.CreateTable(items, fields)
	c.origins[table] = origin{value, children}
	// The entry keeps the table alive, so the meter must see it for as long.
	c.state.G.Registry.RawSetInt(len(c.origins), table)
	return table
}

// toLua converts v. Where twin is a table that was converted before, equal strings are shared with
// it and not decoded again: a copy mostly equals its template.
func (c *Call) toLua(v tree.Value, twin glua.LValue) glua.LValue {
	switch v.Kind() {
	case tree.Map:
		return c.mapToLua(v, twin)
	case tree.List:
		items := v.Items()
		children := make([]glua.LValue, len(items))
		table := c.newTable(v, children)
		for i, item := range items {
			children[i] = c.toLua(item, nil)
			table.RawSetInt(i+1, children[i])
		}
		return table
	case tree.String:
		text := v.Text()
		c.meter.charge(int64(len(text)))
		return glua.LString(text)
	case tree.Number:
		return c.number(string(v.AppendJSON(nil)))
	case tree.Bool:
		return glua.LBool(v.IsTrue())
	default:
		return c.nullValue()
	}
}

func (c *Call) mapToLua(v tree.Value, twin glua.LValue) glua.LValue {
	children := make([]glua.LValue, v.Len())
	table := c.newTable(v, children)
	twinTable, _ := twin.(*glua.LTable)
	twinValue := c.origins[twinTable].value
	i := 0
	for name, field := range v.Fields() {
		var twinField glua.LValue
		if twinTable != nil {
			twinField = twinTable.RawGetString(name)
		}
		switch {
		case field.Kind() == tree.Null: // Scripts written for Karmada expect nil.
			children[i] = glua.LNil
		case field.Kind() == tree.String && twinValue.Get(name).SpelledLike(field):
			children[i] = twinField
		default:
			children[i] = c.toLua(field, twinField)
		}
		table.RawSetString(name, children[i])
		i++
	}
	return table
}

// number gives each large integer a number of its own, next to the nearest one if that is taken.
// Such integers can then be compared and moved about, and still go back exactly.
func (c *Call) number(spelling string) glua.LNumber {
	f, _ := strconv.ParseFloat(spelling, 64) // Out of range gives an infinity, which only goes back untouched.
	if math.Abs(f) < 1<<53 || math.IsInf(f, 0) || strings.ContainsAny(spelling, ".eE") {
		return glua.LNumber(f)
	}
	if c.integers == nil {
		c.integers = map[glua.LNumber]string{}
	}
	for direction := 0; ; f = math.Nextafter(f, math.Inf(direction)) {
		c.meter.step()
		taken, found := c.integers[glua.LNumber(f)]
		if !found || taken == spelling {
			c.integers[glua.LNumber(f)] = spelling
			return glua.LNumber(f)
		}
		if direction == 0 {
			mine, _ := new(big.Int).SetString(spelling, 10)
			other, _ := new(big.Int).SetString(taken, 10)
			direction = mine.Cmp(other)
		}
	}
}
