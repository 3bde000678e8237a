package sandbox

import (
	"encoding/base64"
	"path"
	"strings"

	glua "github.com/yuin/gopher-lua"

	"holdfast.dev/holdfast/interpreter/tree"
)

// maxLogLines is how often one call may log.
const maxLogLines = 20

func (c *Call) holdfastModule() glua.LValue {
	module := c.state.SetFuncs(c.state.NewTable(), map[string]glua.LGFunction{
		"map":     func(l *glua.LState) int { return c.handOver(l, c.newTable(tree.NewMap(nil), nil)) },
		"list":    func(l *glua.LState) int { return c.handOver(l, c.newTable(tree.NewList(), nil)) },
		"cluster": func(l *glua.LState) int { return push(l, glua.LString(c.Cluster)) },
		"glob":    c.glob,
		"log":     c.log,
	})
	module.RawSetString("null", c.nullValue())
	for name, functions := range map[string]map[string]glua.LGFunction{
		"json":   {"encode": c.encodeJSON, "decode": c.decodeJSON},
		"yaml":   {"encode": c.encodeYAML, "decode": c.decodeYAML, "set": c.setYAML},
		"base64": {"encode": c.encodeBase64, "decode": c.decodeBase64},
	} {
		module.RawSetString(name, c.state.SetFuncs(c.state.NewTable(), functions))
	}
	return module
}

// handOver returns a value that a library function has built to the script.
func (c *Call) handOver(l *glua.LState, v glua.LValue) int {
	c.meter.clearPending()
	return push(l, v)
}

// raise turns a Go error into one that the script may catch.
func raise(l *glua.LState, function string, err error) {
	if err != nil {
		l.RaiseError("%s: %s", function, clip(err.Error()))
	}
}

func (c *Call) log(l *glua.LState) int {
	if c.logged++; c.logged > maxLogLines || c.Log == nil {
		return 0
	}
	if c.Secret {
		c.Log("(not shown for a Secret)")
		return 0
	}
	words := make([]string, min(l.GetTop(), maxMessage))
	for i := range words {
		words[i] = clip(glua.LVAsString(l.ToStringMeta(l.Get(i + 1))))
	}
	c.Log(clip(strings.Join(words, " ")))
	return 0
}

// glob is for keys and names, so * matches a slash too.
func (c *Call) glob(l *glua.LState) int {
	const longest = 4096 // Matching takes up to the product of both lengths, and cannot be interrupted.
	pattern, text := l.CheckString(1), l.CheckString(2)
	if len(pattern) > longest || len(text) > longest {
		l.RaiseError("glob: want a pattern and a text of at most %d bytes", longest)
	}
	pattern = strings.ReplaceAll(strings.ReplaceAll(pattern, "[!", "[^"), "/", "\x00")
	matched, err := path.Match(pattern, strings.ReplaceAll(text, "/", "\x00"))
	raise(l, "glob", err)
	return push(l, glua.LBool(matched))
}

func (c *Call) encodeJSON(l *glua.LState) int {
	value, err := c.fromLua(l.CheckAny(1), shapes{}, false)
	raise(l, "json.encode", err)
	text := value.AppendJSON(nil)
	c.meter.reserve(int64(len(text)))
	return push(l, glua.LString(text))
}

// parseCost is what indexing takes for each byte of the densest JSON or YAML.
const parseCost = 48

func (c *Call) decodeJSON(l *glua.LState) int {
	text := strings.TrimPrefix(l.CheckString(1), "\ufeff")
	c.meter.reserve(parseCost * int64(len(text)))
	value, err := tree.Parse([]byte(text))
	raise(l, "json.decode", err)
	return c.handOverDecoded(l, value)
}

func (c *Call) handOverDecoded(l *glua.LState, value tree.Value) int {
	v := c.toLua(value, nil)
	if table, ok := v.(*glua.LTable); ok {
		// Its origin keeps the text alive, which the meter cannot see.
		c.state.G.Registry.RawSetH(table, glua.LString(value.AppendJSON(nil)))
	}
	return c.handOver(l, v)
}

func (c *Call) encodeBase64(l *glua.LState) int {
	text := l.CheckString(1)
	c.meter.reserve(4 * int64(len(text)))
	return push(l, glua.LString(base64.StdEncoding.EncodeToString([]byte(text))))
}

func (c *Call) decodeBase64(l *glua.LState) int {
	text := l.CheckString(1)
	c.meter.reserve(3 * int64(len(text)))
	decoded, err := base64.StdEncoding.DecodeString(text)
	raise(l, "base64.decode", err)
	return push(l, glua.LString(decoded))
}
