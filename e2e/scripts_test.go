//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"holdfast.dev/holdfast/internal/karmada"
)

// script makes a script named after the story's namespace, for the ConfigMaps there.
func (s story) script(code string) karmada.Ref {
	return s.createGlobal(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: karmada-system, name: %s, labels: {holdfast.dev/lua: "true"}},
		data: {script.lua: %q, match.yaml: "{kinds: [v1/ConfigMap], namespaces: [%[1]s]}"}}`, s.namespace, code)
}

func TestARetainScriptActsOnExistingCopies(t *testing.T) {
	s := begin(t)
	app, _ := s.delivered("", "", member1, member2)
	script := s.script(`function Retain(desired, observed)
		desired.data.level, desired.data.cluster = observed.data.level, require("holdfast").cluster()
		return desired
	end`)
	s.gets(member1, app, data{"level": "info", "pool": "10", "cluster": member1.name})
	s.patch(member2, app, `data: {level: debug}`)
	s.patch(hub, app, `data: {pool: "20"}`)
	s.gets(member2, app, data{"level": "debug", "pool": "20", "cluster": member2.name})
	s.delete(hub, script)
	s.gets(member2, app, data{"level": "info", "pool": "20"})
}

// It runs alone, because its script has every ConfigMap's Work go through admission.
func TestAPausedScriptHoldsUntilItChanges(t *testing.T) {
	s := beginAlone(t)
	app, _ := s.delivered("", "", member1)
	script := s.script(`function Paused(object) return object.data.pool ~= "30", "not 30 yet" end`)
	s.eventually(func(c *assert.CollectT) { assert.True(c, s.isHeld(member1, app)) })
	s.patch(hub, app, `data: {pool: "20"}`)
	s.keeps(member1, app, data{"level": "info", "pool": "10"})
	s.patch(hub, script, `data: {script.lua: "function Paused() return false end"}`)
	s.gets(member1, app, data{"level": "info", "pool": "20"})
}
