package bench

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kt "holdfast.dev/holdfast/internal/karmadatest"
)

const deploymentSpec = `{replicas: 3, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web, tier: front}}, spec: {
	serviceAccountName: web,
	containers: [
		{name: app, image: "registry.example.com/shop/web:1.4.2", args: [--port, "8080"], ports: [{name: http, containerPort: 8080}],
		 env: [{name: LEVEL, value: info}, {name: POOL, value: "10"}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}],
		 resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 512Mi}},
		 readinessProbe: {httpGet: {path: /ready, port: http}}, livenessProbe: {httpGet: {path: /live, port: http}},
		 volumeMounts: [{name: config, mountPath: /etc/web}]},
		{name: log, image: "registry.example.com/tools/log:2.1", resources: {requests: {cpu: 10m, memory: 32Mi}}}],
	volumes: [{name: config, configMap: {name: app}}]}}}`

// deploymentLoads takes both objects from an API server, for their defaults and managed fields.
func deploymentLoads(t testing.TB, api *kt.APIServer, server *kt.Server) (all []load) {
	t.Helper()
	s := scene{kt.NewPipeline(t, server), t}
	s.Template = kt.YAML(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop, %s}, spec: %s}`, policyMetadata(retained), deploymentSpec)
	require.NoError(t, api.Client.Create(t.Context(), s.Template, client.DryRunAll))
	require.NoError(t, s.Bind(t))
	s.Copy = kt.Manifest(t, s.Work)
	require.NoError(t, api.Client.Create(t.Context(), s.Copy, client.FieldOwner("karmada-controller-manager")))
	all = append(all, s.load("Deployment-untouched", ""))

	edit := `{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "registry.example.com/shop/web:fix"}]}}}}`
	require.NoError(t, api.Client.Patch(t.Context(), s.Copy, client.RawPatch(types.StrategicMergePatchType, []byte(edit)), client.FieldOwner("kubectl-set")))
	all = append(all, s.load("Deployment-edited", "web:fix"))

	require.NoError(t, unstructured.SetNestedField(s.Template.Object, "shop", "spec", "template", "metadata", "labels", "team"))
	all = append(all, s.load("Deployment-both-changed", "web:fix"))
	return all
}
