// Package syntax checks that a merge has not broken a configuration file.
package syntax

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"strings"
)

// repeats are the settings that stand more than once in their scope. Positions in lists are no part
// of their names, so that names mean the same in each version of a file.
type repeats map[string]bool

// A scope is a map, section or element that is being read.
type scope struct {
	name string
	seen map[string]bool
}

// note records a setting, and returns the scope within it.
func (r repeats) note(in *scope, setting string) scope {
	const longestName = 256 // Names would otherwise grow with the square of the depth.
	name := strings.TrimPrefix(in.name+"."+setting, ".")
	name = name[max(len(name)-longestName, 0):]
	if in.seen[setting] {
		r[name] = true
	} else if in.seen == nil {
		in.seen = map[string]bool{}
	}
	in.seen[setting] = true
	return scope{name: name}
}

// A reader reports whether a text parses, and notes its repeats.
type reader func(text []byte, r repeats) bool

var readers = map[string]reader{
	".json": readJSON, ".yaml": readYAML, ".yml": readYAML, ".toml": readTOML, ".xml": readXML,
	".ini": readINI, ".properties": readProperties, ".env": readEnv,
}

func (read reader) check(text []byte) (repeats, bool) {
	r := repeats{}
	return r, read(bytes.TrimPrefix(text, []byte("\ufeff")), r)
}

// Harm says what is wrong with merged that was not wrong with its inputs, or returns "". It knows a
// format by the end of the key, and never quotes the text.
func Harm(key string, merged []byte, inputs ...[]byte) string {
	extension := strings.ToLower(path.Ext(key))
	read := readers[extension]
	if read == nil {
		return ""
	}
	repeated, parses := read.check(merged)
	if parses && len(repeated) == 0 {
		return ""
	}
	for _, input := range inputs {
		already, sound := read.check(input)
		if !sound {
			return "" // Perhaps it is a template for such a file, and never meant to parse.
		}
		maps.DeleteFunc(repeated, func(name string, _ bool) bool { return already[name] })
	}
	switch {
	case !parses:
		return fmt.Sprintf("the merged file would be no valid %s", extension)
	case len(repeated) > 0:
		return "the merged file would repeat a setting"
	default:
		return ""
	}
}
