//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Doctor looks at all namespaces, so this story would show in others, and they in it.
func TestDoctorNamesWhatStopsAnObject(t *testing.T) {
	s := beginAlone(t)
	doctor := func(pattern, without string) {
		t.Helper()
		s.eventually(func(c *assert.CollectT) {
			output, _, _ := story{t, "karmada-system"}.run(program, "doctor")
			assert.Regexp(c, pattern, output)
			assert.NotContains(c, output, without)
		})
	}
	app, _ := s.delivered(retained, "", member1, member2)
	doctor(`installation +ok.*\nleader +ok(?s:.*)clusters +ok`, s.namespace)

	script := s.createGlobal(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: karmada-system, name: %s, labels: {holdfast.dev/lua: "true"}},
		data: {script.lua: "function Retain(d, o) if o.data.level == 'bad' then error('boom') end return d end"}}`, s.namespace)
	s.patch(hub, app, `metadata: {annotations: {holdfast.dev/script: %s}}, data: {pool: "20"}`, script.Name)
	for _, member := range []cluster{member1, member2} {
		s.gets(member, app, pool("20"))
		s.patch(member, app, `data: {level: bad}`)
		s.sees("RetainRefused", "In cluster "+member.name)
	}
	doctor(`works +FAILED .*`+s.namespace+`/app in member1, member2 \(.*boom`, "opted in, all in order")
	s.patch(member1, app, `data: {level: info}`)
	s.patch(member2, app, `data: {level: info}`)
	doctor(`works`, s.namespace)

	s.patch(hub, app, `metadata: {annotations: {notes: %s}}`, strings.Repeat("x", 255000))
	s.sees("WorkRefused", `shorten or remove "notes"`)
	doctor(`works +FAILED .*`+s.namespace+`/app in member1, member2 \(the annotations take`, "want at most 0")
	s.patch(hub, app, `metadata: {annotations: {notes: null, holdfast.dev/script: null}}`)
	doctor(`works`, s.namespace)
}
