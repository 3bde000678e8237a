package sandbox

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// openString replaces the functions that gopher-lua does not bound, in time or in memory.
func (c *Call) openString() {
	library := c.open(glua.OpenString)
	c.state.SetFuncs(library, map[string]glua.LGFunction{
		"rep": c.rep, "sub": c.sub, "format": c.format,
		"find": c.find, "match": c.match, "gmatch": c.gmatch, "gfind": c.gmatch, "gsub": c.gsub,
	})
	for _, name := range []string{"upper", "lower", "reverse"} {
		before(library, name, func(l *glua.LState) { c.meter.reserve(3 * int64(len(l.CheckString(1)))) })
	}
}

func (c *Call) rep(l *glua.LState) int {
	text, n := l.CheckString(1), math.Trunc(float64(l.CheckNumber(2)))
	if !(n > 0) || text == "" {
		return push(l, glua.LString(""))
	}
	c.meter.reserve(int64(min(n*float64(len(text)), 1<<60)))
	return push(l, glua.LString(strings.Repeat(text, int(n))))
}

// offset turns one of Lua's positions, which may count from the end, into one from 0 to size+1.
func offset(position glua.LNumber, size int) int {
	if position < 0 {
		position += glua.LNumber(size + 1)
	}
	if !(position > 0) {
		return 0
	}
	return int(min(position, glua.LNumber(size+1)))
}

func (c *Call) sub(l *glua.LState) int {
	text := l.CheckString(1)
	from, to := max(offset(l.CheckNumber(2), len(text)), 1), min(offset(l.OptNumber(3, -1), len(text)), len(text))
	if from > to {
		return push(l, glua.LString(""))
	}
	return push(l, c.piece(text[from-1:to]))
}

// piece copies part of a string. A slice would keep the whole alive, unseen by the meter.
func (c *Call) piece(text string) glua.LString {
	c.meter.reserve(int64(len(text)))
	return glua.LString(strings.Clone(text))
}

// A buffer builds a string within the budget.
type buffer struct {
	strings.Builder
	meter *meter
}

func (b *buffer) add(text string) {
	if b.Len()+len(text) > b.Cap() {
		b.meter.reserve(int64(3*b.Cap() + len(text))) // The old array, and one of twice its size.
		b.Grow(len(text))
	}
	b.WriteString(text)
}

var (
	directive = regexp.MustCompile(`^%[-+ #0]{0,5}[0-9]{0,2}(\.[0-9]{0,2})?[a-zA-Z%]`)
	luaQuoter = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)
)

func (c *Call) format(l *glua.LState) int {
	rest, out := l.CheckString(1), buffer{meter: c.meter}
	for arg := 1; ; {
		c.meter.step()
		i := strings.IndexByte(rest, '%')
		if i < 0 {
			out.add(rest)
			return push(l, glua.LString(out.String()))
		}
		out.add(rest[:i])
		spec := directive.FindString(rest[i:min(len(rest), i+16)])
		if rest = rest[i+len(spec):]; spec == "" {
			l.ArgError(1, "invalid format; width and precision have at most two digits")
		}
		if spec == "%%" {
			out.add("%")
			continue
		}
		arg++
		out.add(c.formatOne(l, spec[:len(spec)-1], spec[len(spec)-1], arg))
	}
}

func (c *Call) formatOne(l *glua.LState, flags string, verb byte, arg int) string {
	switch verb {
	case 'd', 'i', 'u':
		return fmt.Sprintf(flags+"d", int64(l.CheckNumber(arg)))
	case 'o', 'x', 'X':
		return fmt.Sprintf(flags+string(verb), uint64(int64(l.CheckNumber(arg))))
	case 'c':
		return string([]byte{byte(l.CheckInt(arg))})
	case 'e', 'E', 'f', 'g', 'G':
		if !strings.Contains(flags, ".") {
			flags += ".6"
		}
		return fmt.Sprintf(flags+string(verb), float64(l.CheckNumber(arg)))
	case 's', 'v', 'q':
		text := glua.LVAsString(l.ToStringMeta(l.CheckAny(arg)))
		if c.meter.reserve(4 * int64(len(text))); verb == 'q' {
			return `"` + luaQuoter.Replace(text) + `"`
		}
		return fmt.Sprintf(flags+"s", text)
	default:
		l.ArgError(1, "invalid option '%"+string(verb)+"'")
		return ""
	}
}

func (c *Call) newMatcher(l *glua.LState) *matcher {
	return &matcher{call: c, text: l.CheckString(1), pattern: l.CheckString(2)}
}

// startOf returns where the optional third argument says to begin.
func startOf(l *glua.LState, text string) int {
	return max(offset(l.OptNumber(3, 1), len(text))-1, 0)
}

func (c *Call) find(l *glua.LState) int {
	m := c.newMatcher(l)
	from := startOf(l, m.text)
	if glua.LVAsBool(l.Get(4)) {
		i := m.indexPlain(from)
		if i < 0 {
			return push(l, glua.LNil)
		}
		return push(l, glua.LNumber(i+1), glua.LNumber(i+len(m.pattern)))
	}
	start, end := m.search(from, m.anchored())
	if end < 0 {
		return push(l, glua.LNil)
	}
	n := push(l, glua.LNumber(start+1), glua.LNumber(end))
	if len(m.captures) > 0 {
		n += push(l, m.values(start, end)...)
	}
	return n
}

func (c *Call) match(l *glua.LState) int {
	m := c.newMatcher(l)
	start, end := m.search(startOf(l, m.text), m.anchored())
	if end < 0 {
		return push(l, glua.LNil)
	}
	return push(l, m.values(start, end)...)
}

func (c *Call) gmatch(l *glua.LState) int {
	m, from := c.newMatcher(l), 0
	next := func(l *glua.LState) int {
		start, end := m.search(from, false)
		if end < 0 {
			from = len(m.text) + 1
			return push(l, glua.LNil)
		}
		from = max(end, start+1)
		return push(l, m.values(start, end)...)
	}
	return push(l, l.NewClosure(next, l.Get(1), l.Get(2))) // As upvalues, the strings count against the budget.
}

func (c *Call) gsub(l *glua.LState) int {
	m := c.newMatcher(l)
	l.CheckTypes(3, glua.LTString, glua.LTNumber, glua.LTTable, glua.LTFunction)
	replacement, most := l.Get(3), l.OptInt(4, math.MaxInt)
	out := buffer{meter: c.meter}
	anchored, copied, count := m.anchored(), 0, 0
	for from := 0; count < most && (!anchored || count == 0); count++ {
		start, end := m.search(from, anchored)
		if end < 0 {
			break
		}
		out.add(m.text[copied:start])
		m.replace(&out, replacement, start, end)
		copied, from = end, max(end, start+1)
	}
	out.add(m.text[copied:])
	return push(l, glua.LString(out.String()), glua.LNumber(count))
}

func (m *matcher) replace(out *buffer, replacement glua.LValue, start, end int) {
	var value glua.LValue
	switch r := replacement.(type) {
	case *glua.LFunction:
		// While the function runs, what has been built so far must count: it may call gsub again.
		m.call.state.Push(glua.LString(out.String()))
		value = m.call.call(r, 1, m.values(start, end)...)[0]
		m.call.state.Pop(1)
	case *glua.LTable:
		value = m.call.state.GetTable(r, m.values(start, end)[0])
	default:
		m.expand(out, glua.LVAsString(r), start, end)
		return
	}
	switch {
	case !glua.LVAsBool(value):
		out.add(m.text[start:end])
	case glua.LVCanConvToString(value):
		out.add(glua.LVAsString(value))
	default:
		m.fail("invalid replacement value (a " + value.Type().String() + ")")
	}
}

func (m *matcher) expand(out *buffer, template string, start, end int) {
	for {
		m.call.meter.step()
		literal, rest, found := strings.Cut(template, "%")
		if out.add(literal); !found {
			return
		}
		switch {
		case rest == "":
			m.fail("invalid use of '%' in replacement string")
		case rest[0] == '0' || rest[0] == '1' && len(m.captures) == 0:
			out.add(m.text[start:end])
		case '1' <= rest[0] && rest[0] <= '9':
			out.add(glua.LVAsString(m.value(m.captured(rest[0]))))
		default:
			out.add(rest[:1])
		}
		template = rest[1:]
	}
}
