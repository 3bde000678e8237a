//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"holdfast.dev/holdfast/internal/karmada"
)

func TestAMemberKeepsItsLineAndReceivesTheRest(t *testing.T) {
	s := begin(t)
	s.propagate("v1", "ConfigMap", "", member1, member2)
	app := s.configMap(retained, `data: {app.yaml: "level: info\npool: 10\n"}`)
	s.gets(member2, app, data{"app.yaml": "level: info\npool: 10\n"})
	s.patch(member2, app, `data: {app.yaml: "level: debug\npool: 10\n"}`)
	s.patch(hub, app, `data: {app.yaml: "level: info\npool: 20\n"}`)
	s.gets(member2, app, data{"app.yaml": "level: debug\npool: 20\n"})
	s.patch(hub, app, `data: {app.yaml: "level: warn\npool: 30\n"}`)
	s.gets(member2, app, data{"app.yaml": "level: debug\npool: 30\n"})
	s.gets(member1, app, data{"app.yaml": "level: warn\npool: 30\n"})
	s.sees("EditConflict", "app.yaml:/level, at line 1 of the template")
}

func TestASecretKeepsItsEdits(t *testing.T) {
	s := begin(t)
	s.propagate("v1", "Secret", "", member1)
	secret := s.create(hub, `{apiVersion: v1, kind: Secret, metadata: {name: db, %s}, data: {user: YQ==, password: YQ==}}`, retained)
	s.gets(member1, secret, data{"user": "YQ==", "password": "YQ=="})
	s.patch(member1, secret, `data: {password: bQ==}`)
	s.patch(hub, secret, `data: {user: dA==}`)
	s.gets(member1, secret, data{"user": "dA==", "password": "bQ=="})
}

func TestADeploymentKeepsItsReplicas(t *testing.T) {
	s := begin(t)
	s.propagate("apps/v1", "Deployment", "", member1)
	for name, metadata := range map[string]string{
		"field": `annotations: {holdfast.dev/retain-fields: /spec/replicas}`,
		"label": `labels: {resourcetemplate.karmada.io/retain-replicas: "true"}`,
	} {
		web := s.create(hub, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, %s}, spec: {selector: {matchLabels: {app: web}},
			template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}}`, name, metadata)
		s.gets(member1, web, data{})
		s.patch(member1, web, `spec: {replicas: 7}`)
		s.patch(hub, web, `spec: {minReadySeconds: 5}`)
		s.eventually(func(c *assert.CollectT) {
			assert.Equal(c, "5 7", s.field(web, "minReadySeconds")+" "+s.field(web, "replicas"), name)
		})
	}
}

func (s story) field(ref karmada.Ref, name string) string {
	return string(s.get(member1, ref).Get("spec", name).AppendJSON(nil))
}
