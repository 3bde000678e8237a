package syntax

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHarm(t *testing.T) {
	for key, c := range map[string]struct{ sound, broken, repeating string }{
		"a.json":       {`{"a": [{"b": 1}, {"b": 2}]}`, `{"a": 1,}`, `{"a": [{"b": 1, "b": 2}]}`},
		"a.YAML":       {"a: 1\n---\na: {a: 1}\n", "a: 1\n  b: 2\n", "a: 1\n---\na: {b: 1, b: 2}\n"},
		"a.yml":        {"\ufeffa: &x 1\r\nb: *x\r\n", "b: *x\n", "a: 1\n\"a\": 2\n"},
		"a.toml":       {"[a]\nb = 1\n[c]\nb = 1\n", "[a]\nb = 1\nb = 2\n", ""},
		"a.xml":        {`<?xml version="1.0" encoding="ISO-8859-1"?><a><p name="x"/><p name="y"/></a>`, "<a><b></a>", "<a><port/><port/></a>"},
		"a.ini":        {"top=1\n[a]\nk=1\n  more\nflag\n[b]\nk: 1\n; k=2\n", "[a\nk=1\n", "[a]\nk = 1\nk=2\n"},
		"a.properties": {"a=1 \\\n  a=2\n#a=3\nb\\=c:\\\\u\nb 1\n#---\na=1\n", "a=\\u12\n", "a = 1\na:2\n"},
		".env":         {"export A=\"x\nA=y\\\"\"\n# A=1\nB='\\'\n", "A=\"x\nB=1\n", "A=1\nexport A=2\n"},
	} {
		sound, broken, repeating := []byte(c.sound), []byte(c.broken), []byte(c.repeating)
		assert.Empty(t, Harm(key, sound), key)
		assert.Contains(t, Harm(key, broken, sound, sound), "no valid", key)
		assert.Empty(t, Harm(key, broken, sound, broken), "%s: an input was broken already", key)
		if c.repeating != "" {
			assert.Contains(t, Harm(key, repeating, sound, sound), "repeat a setting", key)
			assert.Empty(t, Harm(key, repeating, sound, repeating), "%s: an input repeated it already", key)
		}
	}
	assert.Empty(t, Harm("nginx.conf", []byte("{")))
}
