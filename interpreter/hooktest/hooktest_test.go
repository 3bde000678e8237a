package hooktest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/hooktest"
	"holdfast.dev/holdfast/interpreter/tree"
)

const template = `
	apiVersion: v1
	kind: ConfigMap
	metadata:
	  name: app
	  labels: {tier: web}
	data: {region: none, level: info}
	`

// writing returns a hook that sets the key region.
func writing(region func(interpreter.RetainRequest) string) interpreter.Hook {
	return interpreter.Hook{Name: "region", Retain: interpreter.RetainFunc(func(_ context.Context, r interpreter.RetainRequest) (interpreter.Retained, error) {
		return interpreter.Retained{Object: r.Desired.With(tree.NewString(region(r)), "data", "region")}, nil
	})}
}

func membersRegion(r interpreter.RetainRequest) string {
	return r.Observed.Get("data", "region").Text()
}

func TestOnlyWhatAHookKeepsStays(t *testing.T) {
	story := hooktest.New(t, "member1", writing(membersRegion))
	story.ApplyTemplate(template)
	story.EditMember(`data: {region: eu, level: debug, extra: x}`)
	story.Expect(`data: {region: eu, level: info, extra: null}`)
	story.EditTemplate(`data: {region: us, level: warn}`)
	story.Expect(`data: {region: eu, level: warn}`)
}

func TestTheCopyIsCreatedWithoutRetain(t *testing.T) {
	var seen []string
	story := hooktest.New(t, "edge", writing(func(r interpreter.RetainRequest) string {
		seen = append(seen, membersRegion(r))
		return r.Desired.Cluster()
	}))
	story.ApplyTemplate(template)
	require.Equal(t, []string{"none", "edge"}, seen)
}

func TestTheBuiltInHookHasItsBase(t *testing.T) {
	story := hooktest.New(t, "member1")
	story.ApplyTemplate(template)
	story.EditTemplate(`metadata: {annotations: {holdfast.dev/retain: "true"}}`)
	story.EditMember(`data: {region: eu}`)
	story.EditTemplate(`data: {level: warn}`)
	story.Expect(`data: {region: eu, level: warn}`)
}

func TestTheMembersLabelsStayAndTheTemplatesGo(t *testing.T) {
	story := hooktest.New(t, "member1")
	story.ApplyTemplate(template)
	story.EditMember(`metadata: {labels: {own: x}}`)
	story.EditTemplate(`metadata: {labels: {tier: null}}`)
	story.Expect(`metadata: {labels: {own: x, tier: null}}`)
}

func TestAChangeWaitsForTheResume(t *testing.T) {
	story := hooktest.New(t, "member1", interpreter.Hook{Paused: interpreter.PausedFunc(func(_ context.Context, o interpreter.Object) (interpreter.Pause, error) {
		_, frozen := o.Label("frozen")
		return interpreter.Pause{Paused: frozen}, nil
	})})
	story.ApplyTemplate(template)
	story.EditTemplate(`{metadata: {labels: {frozen: ""}}, data: {level: warn}}`)
	require.True(t, story.Pause().Paused)
	story.Expect(`data: {level: info}`)
	story.EditTemplate(`metadata: {labels: {frozen: null}}`)
	story.Expect(`{metadata: {labels: {work.karmada.io/paused: null}}, data: {level: warn}}`)
}

// panicking turns a story's failure into a panic.
type panicking struct{ *testing.T }

func (panicking) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func TestFailures(t *testing.T) {
	const secret = `{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}}`
	growing := writing(func(r interpreter.RetainRequest) string { return membersRegion(r) + "x" })
	failing := interpreter.Hook{Retain: interpreter.RetainFunc(func(context.Context, interpreter.RetainRequest) (interpreter.Retained, error) {
		return interpreter.Retained{}, errors.New("no idea")
	})}
	for name, c := range map[string]struct {
		hook                    interpreter.Hook
		template, expect, wants string
	}{
		"another value":     {template: template, expect: `data: {level: warn}`, wants: "-  level: warn\n+  level: info"},
		"a key that stays":  {template: template, expect: `data: {level: null}`, wants: "+  level: info"},
		"a missing mark":    {template: template, expect: `metadata: {labels: {work.karmada.io/paused: "true"}}`, wants: "-    work.karmada.io/paused"},
		"no expectation":    {template: template, expect: `{}`, wants: "at least one field"},
		"two documents":     {template: template, expect: "a: b\n---\nc: d", wants: "several YAML documents"},
		"a Secret":          {template: secret, expect: `stringData: {password: hunter3}`, wants: "+  password: (hidden, another value)"},
		"never settles":     {hook: growing, template: template, wants: "does not settle: /data/region"},
		"a hook's error":    {hook: failing, template: template, wants: "no idea"},
		"paused from start": {template: `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {work.karmada.io/paused: "true"}}}`, wants: "has no copy"},
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				failure := fmt.Sprint(recover())
				require.Contains(t, failure, c.wants)
				require.NotRegexp(t, "hunter|aHVudGVy", failure)
			}()
			story := hooktest.New(panicking{t}, "member1", c.hook)
			story.ApplyTemplate(c.template)
			story.Expect(c.expect)
		})
	}
}
