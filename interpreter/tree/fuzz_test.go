package tree_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/interpreter/tree"
)

// plain decodes the usual way.
func plain(t *testing.T, text []byte) (decoded any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&decoded))
	return decoded
}

// walked builds the same through the accessors.
func walked(t *testing.T, v tree.Value) any {
	switch v.Kind() {
	case tree.Map:
		fields := map[string]any{}
		for name := range v.Fields() {
			fields[name] = walked(t, v.Get(name))
		}
		return fields
	case tree.List:
		items := []any{}
		for _, item := range v.Items() {
			items = append(items, walked(t, item))
		}
		return items
	case tree.String:
		require.Equal(t, "x"+v.Text(), string(v.AppendText([]byte("x"))))
		return v.Text()
	default:
		return plain(t, v.AppendJSON(nil))
	}
}

// FuzzAgainstDecoding checks that scanning reads what encoding/json decodes, and that patches apply.
func FuzzAgainstDecoding(f *testing.F) {
	f.Add(`{"b":"\u00e9\ud83d\ude00\n\/","a":[1,{"z":null,"y":[]}],"b":"\\"}`, `{"a":{"~/":1.0},"c":true}`)
	f.Fuzz(func(t *testing.T, a, b string) {
		from, err := tree.Parse([]byte(a))
		if err != nil {
			// Only text that is no Unicode is refused here and not there.
			require.True(t, !json.Valid([]byte(a)) || !utf8.ValidString(a) || strings.Contains(strings.ToLower(a), `\ud`), err)
			return
		}
		require.Equal(t, plain(t, []byte(a)), walked(t, from))
		to, err := tree.Parse([]byte(b))
		if err != nil {
			return
		}
		// Karmada writes objects with encoding/json, so no name stands twice.
		wrapped := func(v tree.Value) tree.Value {
			text, err := json.Marshal(map[string]any{"v": walked(t, v)})
			require.NoError(t, err)
			return parse(t, string(text))
		}
		from, to = wrapped(from), wrapped(to)
		text := tree.Patch(from, to)
		if require.Equal(t, from.Equal(to), text == nil); text == nil {
			return
		}
		patch, err := jsonpatch.DecodePatch(text)
		require.NoError(t, err)
		got, err := patch.Apply(from.AppendJSON(nil))
		require.NoError(t, err, "%s", text)
		require.True(t, parse(t, string(got)).Equal(to), "%s", text)
	})
}

// FuzzParse checks that Parse accepts exactly what jsontext does, also in a list that it only checks.
func FuzzParse(f *testing.F) {
	long := `"` + strings.Repeat("é and \\\"more\\\" ", 8) + `"`
	for _, text := range []string{
		`{"a":` + long + `,"b":{"a":` + long + `},"a":` + long + `}`, ` [ -0.5e+3 , true,null,{ } ] `, `[01]`, `[1.]`, `[1,]`, `{"a":1,}`, `{"a" 1}`,
		`"a\nb\\\"c and more \/ than eight\t"`, `"\ud83d"`, `"\u12g4"`, `"\x"`, "\"12345678\x1f\"", "\"12345678\xff\"", `"12345678\`, `tru`, `-`, `1 2`, "[\x00]", ``,
		strings.Repeat("[", 9998) + strings.Repeat("]", 9998), strings.Repeat("[", 10001) + strings.Repeat("]", 10001),
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, text := range []string{text, `{"managedFields":[` + text + `]}`} {
			v, err := tree.Parse([]byte(text))
			require.Equal(t, jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)), err == nil, "%v", err)
			if err == nil && len(text) < 1000 {
				require.Equal(t, plain(t, []byte(text)), walked(t, v))
			}
		}
	})
}
