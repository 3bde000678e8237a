//go:build e2e

package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// injectSidecar puts the container "proxy" first in a Deployment that has none.
func injectSidecar(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	var deployment appsv1.Deployment
	if json.NewDecoder(r.Body).Decode(&review) != nil || review.Request == nil || json.Unmarshal(review.Request.Object.Raw, &deployment) != nil {
		http.Error(w, "want a review of a Deployment", http.StatusBadRequest)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	if !slices.ContainsFunc(deployment.Spec.Template.Spec.Containers, func(c corev1.Container) bool { return c.Name == "proxy" }) {
		review.Response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		review.Response.Patch = []byte(`[{"op": "add", "path": "/spec/template/spec/containers/0", "value": {"name": "proxy", "image": "proxy:1"}}]`)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review) // The API server reports an answer that it did not get.
}

// injects has a member call injectSidecar for the story's namespace.
func (s story) injects(member cluster) {
	if os.Getenv("URL") != "" {
		s.Skip("the member must reach this machine's loopback")
	}
	injector := httptest.NewTLSServer(http.HandlerFunc(injectSidecar))
	s.Cleanup(injector.Close)
	bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: injector.Certificate().Raw})
	configuration := s.store(member, s.parse(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: %s},
		webhooks: [{name: inject.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %q, caBundle: %s},
			namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
			rules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [CREATE, UPDATE]}]}]}`,
		s.namespace, injector.URL, base64.StdEncoding.EncodeToString(bundle)))
	s.Cleanup(func() { assert.NoError(s, member.Delete(context.Background(), configuration)) })

	direct, err := client.New(member.config, client.Options{})
	require.NoError(s, err)
	text := s.parse(`{metadata: {name: probe, namespace: %s}, spec: {selector: {matchLabels: {app: web}}, %s}}`, s.namespace, containers("web:1")).AppendJSON(nil)
	s.eventually(func(c *assert.CollectT) {
		var probe appsv1.Deployment
		require.NoError(c, json.Unmarshal(text, &probe))
		require.NoError(c, direct.Create(s.Context(), &probe, client.DryRunAll))
		assert.Len(c, probe.Spec.Template.Spec.Containers, 2)
	})
}

func TestAnInjectedSidecarStaysInFront(t *testing.T) {
	forEachMember(t, func(s story, member cluster) {
		s.injects(member)
		s.propagate("apps/v1", "Deployment", "", member)
		web := s.optedInDeployment()
		s.rests(member, web, images, "2 of proxy:1 web:1 log:1")
		s.patch(hub, web, `spec: {%s}`, containers("web:2", "log:1"))
		s.shows(member, web, images, "2 of proxy:1 web:2 log:1")

		// The webhook would put proxy:1 back, so only the merge can keep this one.
		s.patch(member, web, `spec: {%s}`, containers("proxy:2", "web:2", "log:fix"))
		s.patch(hub, web, `spec: {%s}`, containers("web:3", "log:1", "cache:1"))
		s.rests(member, web, images, "2 of proxy:2 web:3 log:fix cache:1")
		assert.NotContains(s, s.kubectl("get events"), "EditConflict")
	})
}
