package webhook_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	kt "holdfast.dev/holdfast/internal/karmadatest"
	"holdfast.dev/holdfast/webhook"
)

// A model is the contract for one opted-in ConfigMap, with values in place of fingerprints.
type model struct {
	template, work, base, member map[string]string
	paused, templateWins         bool
}

func (m *model) bind() {
	if !m.paused {
		m.work = maps.Clone(m.template)
	}
}

func (m *model) execute(keys []string) {
	same := func(a, b map[string]string, key string) bool {
		x, inA := a[key]
		y, inB := b[key]
		return x == y && inA == inB
	}
	for _, key := range keys {
		if same(m.member, m.base, key) || m.templateWins && !same(m.work, m.base, key) {
			delete(m.member, key)
			if value, set := m.work[key]; set {
				m.member[key] = value
			}
		}
	}
	m.base = m.work
}

func TestRandomHistoriesFollowTheContract(t *testing.T) {
	kt.Seed(t, 30)
	server := kt.Start(t, webhook.Options{})
	keys := []string{"a", "b", "c"}
	// change alters one key of the model's data, and returns the patch that does the same.
	change := func(t *rapid.T, data map[string]string) string {
		key := rapid.SampledFrom(keys).Draw(t, "key")
		value := rapid.SampledFrom([]string{"null", "", "x", "y", "z"}).Draw(t, "value")
		if delete(data, key); value != "null" {
			data[key], value = value, `"`+value+`"`
		}
		return "data: {" + key + ": " + value + "}"
	}

	rapid.Check(t, func(t *rapid.T) {
		winner := rapid.SampledFrom([]string{"member", "template"}).Draw(t, "on-conflict")
		start := map[string]string{"a": "x"}
		m := model{template: maps.Clone(start), work: start, base: start, member: maps.Clone(start), templateWins: winner == "template"}
		p := kt.NewPipeline(t, server)
		p.Template = kt.Merged(t, p.Template, `{data: {a: x}, metadata: {annotations: {holdfast.dev/retain: "true", holdfast.dev/on-conflict: %s}}}`, winner)
		bind := func(t *rapid.T) {
			require.NoError(t, p.Bind(t))
			m.bind()
		}
		execute := func(t *rapid.T, races ...func()) {
			if _, err := p.Execute(t, races...); err != nil {
				require.NotEmpty(t, races, "only a retry may be refused: %v", err)
				return
			}
			m.execute(keys)
		}
		bind(t)
		execute(t)

		t.Repeat(map[string]func(*rapid.T){
			"change the template": func(t *rapid.T) {
				p.Template = kt.Merged(t, p.Template, "%s", change(t, m.template))
				bind(t)
			},
			"pause or resume": func(t *rapid.T) {
				m.paused = !m.paused
				p.Template = kt.Merged(t, p.Template, `metadata: {labels: {work.karmada.io/paused: "%t"}}`, m.paused)
				bind(t)
			},
			"edit the copy":  func(t *rapid.T) { p.Edit(t, "%s", change(t, m.member)) },
			"execute":        func(t *rapid.T) { execute(t) },
			"write conflict": func(t *rapid.T) { execute(t, func() { p.Edit(t, "%s", change(t, m.member)) }) },
			"delete the copy": func(t *rapid.T) {
				p.Copy, m.member, m.base = nil, maps.Clone(m.work), m.work
				execute(t)
			},
			"": func(t *rapid.T) { require.Equal(t, m.member, kt.Data(p.Copy)) },
		})
		execute(t)
		p.RequireSettled(t, 1)
	})
}
