//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheCommandsHandleADeploymentsEdits(t *testing.T) {
	for _, member := range []cluster{member1, member2} {
		t.Run(member.name, func(t *testing.T) {
			s := begin(t)
			s.propagate("apps/v1", "Deployment", "", member)
			web := s.deployment(2)
			s.patch(hub, web, `metadata: {%s}`, retained)
			s.eventually(func(c *assert.CollectT) {
				assert.True(c, s.get(member, web).Get("metadata", "annotations", "holdfast.dev/base").Exists())
			})
			in := " deploy/web --cluster " + member.name
			s.says("status", member.name+` +- `)

			s.patch(member, web, `spec: {template: {spec: {containers: [{name: proxy, image: "proxy:1"}, {name: web, image: "web:fix", envFrom: [{configMapRef: {name: app}}]}]}}}`)
			s.says("status", member.name+` +~\S+/\[name=web\]/image,\+\S+/\[name=proxy\] `)
			s.says("diff"+in, `-web:1\n\+web:fix`)
			s.says("reset --yes"+in, "reset\n$")
			s.runs(member, web, "2 of web:1")
			s.says("history"+in, `\[name=proxy\].*\(Reset\)`)
			s.says("restore --yes"+in, "restored\n$")
			s.runs(member, web, "2 of proxy:1")
			s.says("status", `\+\S+/\[name=proxy\] `)

			s.store(hub, s.parse("%s", s.says("export"+in, "kind: OverridePolicy")))
			s.says("status", member.name+` +- `)
			s.delete(member, web)
			s.runs(member, web, "2 of proxy:1")
		})
	}
}

func TestStatusShowsADeploymentThatItsMemberOptedIn(t *testing.T) {
	s := begin(t)
	s.propagate("apps/v1", "Deployment", "", member1)
	web := s.deployment(2)
	s.runs(member1, web, "2 of web:1")
	s.patch(member1, web, `{metadata: {annotations: {holdfast.dev/retain-fields: /spec/replicas}}, spec: {replicas: 5}}`)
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
