//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheCommandsHandleADeploymentsEdits(t *testing.T) {
	begin(t).takesADeploymentThroughTheCommands(member1)
}

func (s story) takesADeploymentThroughTheCommands(member cluster) {
	s.propagate("apps/v1", "Deployment", "", member)
	web := s.deployment(2)
	s.patch(hub, web, `metadata: {%s}`, retained)
	s.eventually(func(c *assert.CollectT) {
		assert.True(c, s.get(member, web).Get("metadata", "annotations", "holdfast.dev/base").Exists())
	})
	in := " deploy/web --cluster " + member.name
	s.says("status --show-all deploy", member.name+` +- `)

	s.patch(member, web, `spec: {template: {spec: {containers: [{name: proxy, image: "proxy:1"}, {name: web, image: "web:fix", envFrom: [{configMapRef: {name: app}}]}]}}}`)
	s.says("status deploy", member.name+` +~\S+/\[name=web\]/image,\+\S+/\[name=proxy\] `)
	s.says("diff"+in, `-web:1\n\+web:fix`)
	s.exits(0, "reset --yes"+in)
	s.runs(member, web, "2 of web:1")
	s.says("history"+in, `\[name=proxy\].*\(Reset\)`)
	s.exits(0, "restore --yes"+in)
	s.runs(member, web, "2 of proxy:1")
	s.says("status deploy", `\+\S+/\[name=proxy\] `)

	s.store(hub, s.parse("%s", s.says("export"+in, "kind: OverridePolicy")))
	s.says("status --show-all deploy", member.name+` +- `)
	s.delete(member, web)
	s.runs(member, web, "2 of proxy:1")
}

func TestStatusShowsADeploymentThatItsMemberOptedIn(t *testing.T) {
	s := begin(t)
	s.propagate("apps/v1", "Deployment", "", member1)
	web := s.deployment(2)
	s.runs(member1, web, "2 of web:1")
	s.patch(member1, web, `metadata: {annotations: {holdfast.dev/retain-fields: /spec/replicas}}, spec: {replicas: 5}`)
	s.says("status", `~/spec/replicas .* opted in by the member`)
	s.says("export", `path: /spec/replicas\n +value: 5`)
}

func TestAKindThatIsNotRegisteredFlows(t *testing.T) {
	s := begin(t)
	s.propagate("v1", "LimitRange", "", member1)
	limits := s.create(hub, `{apiVersion: v1, kind: LimitRange, metadata: {name: limits, %s}, spec: {limits: [{type: Pod, max: {cpu: 1}}]}}`, retained)
	s.eventually(func(c *assert.CollectT) { assert.True(c, s.get(member1, limits).Exists()) })
	s.sees("EditsNotKept", "add v1/LimitRange to the server's --kinds")
	s.says("status", "edits are not kept")
}

func TestTheCommandsFindADeploymentThatAScriptMatches(t *testing.T) {
	s := begin(t)
	s.propagate("apps/v1", "Deployment", "", member1)
	web := s.deployment(2)
	s.runs(member1, web, "2 of web:1")
	s.createGlobal(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: karmada-system, name: %s, labels: {holdfast.dev/lua: "true"}},
		data: {script.lua: %q, match.yaml: "{kinds: [Deployment], namespaces: [%[1]s]}"}}`, s.namespace,
		`function Retain(desired, observed) desired.spec.replicas, desired.metadata.labels.ran = observed.spec.replicas, "yes" return desired end`)
	s.eventually(func(c *assert.CollectT) {
		assert.True(c, s.get(member1, web).Get("metadata", "labels", "ran").Exists())
	})
	s.patch(member1, web, `spec: {replicas: 5}`)
	s.says("status", `~/spec/replicas `)
	s.says("export", `path: /spec/replicas\n +value: 5`)
	s.exits(0, "reset deploy/web --yes --cluster "+member1.name)
	s.says("history", `replicas.*ended`)
	s.exits(0, "restore deploy/web --yes --cluster "+member1.name)
	s.runs(member1, web, "5 of web:1")
}
