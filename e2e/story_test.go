//go:build e2e

package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/yaml"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter/tree"
)

const (
	waitTimeout = time.Minute
	// quiet is several times what Karmada takes to deliver a change or revert an edit.
	quiet = 2500 * time.Millisecond

	retained = `annotations: {holdfast.dev/retain: "true"}`
	pause    = `metadata: {labels: {work.karmada.io/paused: "true"}}`
	resume   = `metadata: {labels: {work.karmada.io/paused: null}}`
)

type data = map[string]string

// pool is the data of the template "app" with a value for its key "pool", which starts as 10.
func pool(size string) data { return data{"level": "info", "pool": size} }

// A story has a namespace of its own. Its helpers take YAML.
type story struct {
	*testing.T
	namespace string
}

func begin(t *testing.T) story {
	t.Parallel()
	return beginAlone(t)
}

// beginAlone is for a story that disturbs others.
func beginAlone(t *testing.T) story {
	s := story{t, "holdfast-e2e-" + strings.ToLower(rand.Text()[:6])}
	s.createGlobal(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, s.namespace)
	for _, member := range []cluster{member1, member2} {
		s.eventually(func(c *assert.CollectT) {
			require.True(c, s.get(member, karmada.Ref{Resource: karmada.Namespaces, Name: s.namespace}).Exists())
		})
	}
	return s
}

func (s story) parse(format string, args ...any) tree.Value {
	text, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	require.NoError(s, err)
	value, err := tree.Parse(text)
	require.NoError(s, err)
	return value
}

func (s story) store(c cluster, object tree.Value) karmada.Ref {
	s.Helper()
	ref, err := c.RefOf(karmada.Template{
		APIVersion: object.Get("apiVersion").Text(), Kind: object.Get("kind").Text(),
		Namespace: object.Get("metadata", "namespace").Text(), Name: object.Get("metadata", "name").Text(),
	})
	require.NoError(s, err)
	require.NoError(s, karmada.Create(s.Context(), c.Client, ref, &object))
	return ref
}

func (s story) create(c cluster, format string, args ...any) karmada.Ref {
	s.Helper()
	return s.store(c, s.parse(format, args...).With(tree.NewString(s.namespace), "metadata", "namespace"))
}

// createGlobal makes an object on Karmada that the story's namespace does not take along.
func (s story) createGlobal(format string, args ...any) karmada.Ref {
	s.Helper()
	ref := s.store(hub, s.parse(format, args...))
	s.Cleanup(func() { assert.NoError(s, hub.Delete(context.Background(), ref)) })
	return ref
}

// configMap makes the template "app".
func (s story) configMap(metadata, rest string) karmada.Ref {
	s.Helper()
	return s.create(hub, `{apiVersion: v1, kind: ConfigMap, metadata: {name: app, %s}, %s}`, metadata, rest)
}

// propagate sends every object of a kind to the members, with more fields for the policy's spec.
func (s story) propagate(apiVersion, kind, spec string, members ...cluster) karmada.Ref {
	s.Helper()
	return s.create(hub, `{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: %s},
		spec: {resourceSelectors: [{apiVersion: %s, kind: %s}], %s, %s}}`, strings.ToLower(kind), apiVersion, kind, placement(members...), spec)
}

func placement(members ...cluster) string {
	var names []string
	for _, member := range members {
		names = append(names, member.name)
	}
	return "placement: {clusterAffinity: {clusterNames: [" + strings.Join(names, ", ") + "]}}"
}

func (s story) override(member cluster, overriders string) {
	s.Helper()
	s.overrideKind("v1", "ConfigMap", member, overriders)
}

func (s story) overrideKind(apiVersion, kind string, member cluster, overriders string) {
	s.Helper()
	s.create(hub, `{apiVersion: policy.karmada.io/v1alpha1, kind: OverridePolicy, metadata: {name: %s-%s},
		spec: {resourceSelectors: [{apiVersion: %s, kind: %s}],
		overrideRules: [{targetCluster: {clusterNames: [%[1]s]}, overriders: {%[5]s}}]}}`, member.name, strings.ToLower(kind), apiVersion, kind, overriders)
}

func (s story) patch(c cluster, ref karmada.Ref, format string, args ...any) {
	s.Helper()
	_, err := c.Patch(s.Context(), ref, s.parse("{"+format+"}", args...))
	require.NoError(s, err)
}

func (s story) delete(c cluster, ref karmada.Ref) {
	s.Helper()
	require.NoError(s, c.Delete(s.Context(), ref))
}

// get returns the absent value for an object that does not exist.
func (s story) get(c cluster, ref karmada.Ref) tree.Value {
	object, err := karmada.Get[tree.Value](s.Context(), c.Client, ref)
	if apierrors.IsNotFound(err) || !assert.NoError(s, err) {
		return tree.Value{}
	}
	return *object
}

// data returns nil for an object that does not exist.
func (s story) data(c cluster, ref karmada.Ref) data { return dataOf(s.get(c, ref)) }

func dataOf(object tree.Value) data {
	if !object.Exists() {
		return nil
	}
	values := data{}
	for key, value := range object.Get("data").Fields() {
		values[key] = value.Text()
	}
	return values
}

func (s story) work(member cluster, ref karmada.Ref) tree.Value {
	annotations := s.get(member, ref).Get("metadata", "annotations")
	return s.get(hub, karmada.Ref{
		Resource: karmada.Works, Namespace: annotations.Get(karmadakeys.WorkNamespace).Text(),
		Name: annotations.Get(karmadakeys.WorkName).Text(),
	})
}

func (s story) eventually(check func(*assert.CollectT)) {
	s.Helper()
	require.EventuallyWithT(s, check, waitTimeout, 100*time.Millisecond)
}

// gets waits until a member has the data. Nil means no copy.
func (s story) gets(member cluster, ref karmada.Ref, want data) {
	s.Helper()
	s.eventually(func(c *assert.CollectT) { assert.Equal(c, want, s.data(member, ref), member.name) })
}

// keeps checks that a member has the data, and still has it a while later.
func (s story) keeps(member cluster, ref karmada.Ref, want data) {
	s.Helper()
	for end := time.Now().Add(quiet); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		require.Equal(s, want, s.data(member, ref), member.name)
	}
}

// sees waits for an Event in the story's namespace.
func (s story) sees(reason, text string) {
	s.Helper()
	s.eventually(func(c *assert.CollectT) {
		var messages string
		require.NoError(c, karmada.List(s.Context(), hub.Client, karmada.Query{Resource: karmada.Events, Namespace: s.namespace},
			func(e *corev1.Event) error {
				if e.Reason == reason {
					messages += e.Message + "\n"
				}
				return nil
			}))
		assert.Contains(c, messages, text)
	})
}

// delivered makes the template "app" and waits until the members have it.
func (s story) delivered(metadata, policySpec string, members ...cluster) (app, policy karmada.Ref) {
	s.Helper()
	policy = s.propagate("v1", "ConfigMap", policySpec, members...)
	app = s.configMap(metadata, `data: {level: info, pool: "10"}`)
	for _, member := range members {
		s.gets(member, app, data{"level": "info", "pool": "10"})
	}
	return app, policy
}
