package lua_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
	"holdfast.dev/holdfast/lua"
)

// FuzzConversion checks that any JSON comes back from Lua as it was: untouched, moved, and through each codec.
func FuzzConversion(f *testing.F) {
	f.Add(`{"a":[1,null,{},[]],"b":null,"c":9007199254740993,"d":"\u00e9\n x","on":1.50,"<<":"1:30"}`)
	f.Add(`[9007199254740992,9007199254740993,-0,1e400]`)
	f.Add(`["\t\n00", " a\nb", "a\u2028b\n"]`)
	set := load(f, lua.Options{}, `local hf = require("holdfast")
		function Retain(d, o)
			d.moved = o.value
			d.json = hf.json.decode(hf.json.encode(o.value))
			d.yaml = hf.yaml.decode(hf.yaml.encode(o.value))
			return d
		end`)
	f.Fuzz(func(t *testing.T, text string) {
		value, err := tree.Parse([]byte(text))
		if err != nil || strings.Count(text, "[")+strings.Count(text, "{") > 90 {
			return
		}
		value = tree.NewList(value)
		o := object(t, ``).With(value, "value")
		result, err := set.Retain(t.Context(), interpreter.RetainRequest{Desired: o, Observed: o})
		require.NoError(t, err)
		for _, field := range []string{"value", "moved", "json", "yaml"} {
			require.True(t, result.Object.Get(field).Equal(value), "%s: %s", field, result.Object.Get(field).AppendJSON(nil))
		}
	})
}

// FuzzScript checks that any code and match.yaml are refused with a cause, or run without a fault in Go.
func FuzzScript(f *testing.F) {
	f.Add(`function Retain(d) d.x = ("a.b"):gsub("(%w)%.[^%s]-%f[%z]", "%1") .. ("%5s"):format(1) return d end`, "kinds: [v1/ConfigMap]\nnames: ['a*']")
	f.Add(`function Paused(o) local t = {[2] = 1} t[#t + 1] = o return pcall(table.concat, t) end`, "labelSelector: {matchExpressions: [{key: a, operator: Exists}]}\n---\nnamespaces: a")
	f.Add(`function Retain(d) d.y = require("holdfast").yaml.set("a: {b: 1}", {"a", "c"}, {1}) return d end`, "labelSelector: a in (b), !c")
	f.Fuzz(func(t *testing.T, code, match string) {
		set := lua.NewSet(lua.Options{Timeout: 50 * time.Millisecond, Memory: 4 << 20, Logger: slog.New(slog.DiscardHandler)})
		loadErr := set.Replace(t.Context(), []lua.Source{{Name: "s", Code: code, Match: match}})[0].Err
		o := object(t, `"data":{"a":"1"}`)
		unnamed := o.Without("metadata", "annotations")
		_, retainErr := set.Retain(t.Context(), interpreter.RetainRequest{Desired: o, Observed: o})
		_, pausedErr := set.Paused(t.Context(), unnamed)
		for _, err := range []error{loadErr, retainErr, pausedErr} {
			if err != nil {
				require.True(t, strings.HasPrefix(err.Error(), "script s"), err)
			}
		}
	})
}
