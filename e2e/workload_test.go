//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"

	"github.com/stretchr/testify/assert"

	"holdfast.dev/holdfast/internal/karmada"
	kt "holdfast.dev/holdfast/internal/karmadatest"
	"holdfast.dev/holdfast/interpreter/tree"
)

// pod is a Deployment's template, with an image and the ConfigMap that it reads.
func pod(image, configMap string) string {
	return fmt.Sprintf(`template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: %q, envFrom: [{configMapRef: {name: %s}}]}]}}`, image, configMap)
}

// deployment makes the template "web", which runs web:1 and reads the ConfigMap "app".
func (s story) deployment(replicas int) karmada.Ref {
	s.Helper()
	return s.create(hub, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
		spec: {replicas: %d, selector: {matchLabels: {app: web}}, %s}}`, replicas, pod("web:1", "app"))
}

// deployed propagates "web" with its dependency "app", and waits until the member has both.
func (s story) deployed(member cluster) (web, app, policy karmada.Ref) {
	s.Helper()
	app = s.configMap("", `data: {level: info, pool: "10"}`)
	policy = s.propagate("apps/v1", "Deployment", "propagateDeps: true", member)
	web = s.deployment(2)
	s.runs(member, web, "2 of web:1")
	s.gets(member, app, pool("10"))
	return web, app, policy
}

// running describes a Deployment as "2 of web:1", and a missing one as "".
func (s story) running(member cluster, ref karmada.Ref) string {
	spec := s.get(member, ref).Get("spec")
	if !spec.Exists() {
		return ""
	}
	replicas, _ := spec.Get("replicas").Int()
	return fmt.Sprint(replicas, " of ", spec.Get("template", "spec", "containers").Items()[0].Get("image").Text())
}

func (s story) runs(member cluster, ref karmada.Ref, want string) {
	s.Helper()
	s.eventually(func(c *assert.CollectT) { assert.Equal(c, want, s.running(member, ref), member.name) })
}

func (s story) keepsFirstVersion(member cluster, ref karmada.Ref) {
	s.Helper()
	const want = "2 of web:1"
	kt.Never(s, func() bool { return s.running(member, ref) != want }, quiet, quiet/25, "%s must keep %q", member.name, want)
}

// becomeReady plays a member's Deployment controller: all Pods of the present generation are ready.
func (s story) becomeReady(member cluster, ref karmada.Ref) {
	object := s.get(member, ref)
	patch := tree.Value{}.With(object.Get("metadata", "generation"), "status", "observedGeneration")
	for _, field := range []string{"replicas", "updatedReplicas", "readyReplicas", "availableReplicas"} {
		patch = patch.With(object.Get("spec", "replicas"), "status", field)
	}
	s.Helper()
	output, err := exec.Command("kubectl", "--kubeconfig", member.kubeconfig, "-n", s.namespace, "patch", "deployment", ref.Name,
		"--subresource", "status", "--type", "merge", "--patch", string(patch.AppendJSON(nil))).CombinedOutput()
	assert.NoError(s, err, "%s", output)
}

func (s story) binding(kind, name string) karmada.Ref {
	return karmada.Ref{Resource: karmada.Bindings, Namespace: s.namespace, Name: karmada.BindingName(kind, name)}
}
