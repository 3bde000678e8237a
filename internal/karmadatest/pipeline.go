package karmadatest

import (
	"reflect"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A Pipeline takes one template to one member in memory, a step at a time.
type Pipeline struct {
	Server               *Server
	Template, Work, Copy Object
	// Policy is a merge patch for each Work that Karmada writes: what the policies add.
	Policy string
}

// NewPipeline starts from an empty ConfigMap that has not been propagated.
func NewPipeline(t T, server *Server) *Pipeline {
	template := YAML(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: app, namespace: shop, uid: template-uid}}`)
	return &Pipeline{Server: server, Template: template, Policy: "{}"}
}

// Bind writes the Work, as the binding controller does.
func (p *Pipeline) Bind(t T) error {
	t.Helper()
	work, err := p.Server.Admit(t, p.Work, Merged(t, Work(t, p.Template, "member1", p.Work), "%s", p.Policy))
	if err == nil {
		p.Work = work
	}
	return err
}

// Execute writes the copy, as the execution controller does, and reports whether it changed.
// Each race runs between Karmada's read and its write, and so causes a write conflict.
func (p *Pipeline) Execute(t T, races ...func()) (wrote bool, err error) {
	t.Helper()
	if p.Work == nil || Flag(p.Work, "suspendDispatching") {
		return false, nil
	}
	if p.Copy == nil {
		p.Copy = Manifest(t, p.Work)
		return true, nil
	}
	return p.update(t, Manifest(t, p.Work), races)
}

func (p *Pipeline) update(t T, object Object, races []func()) (wrote bool, err error) {
	t.Helper()
	for {
		// A retry starts from the previous answer, not from the manifest.
		if object, err = p.Server.Retain(t, Desired(object, p.Copy), p.Copy); err != nil {
			return false, err
		}
		if len(races) == 0 {
			break
		}
		races[0]()
		races = races[1:]
	}
	wrote = !reflect.DeepEqual(object, p.Copy)
	p.Copy = withoutEmptyData(object)
	return wrote, nil
}

// Edit changes the copy as someone in the member does.
func (p *Pipeline) Edit(t T, format string, args ...any) {
	t.Helper()
	p.Copy = withoutEmptyData(Merged(t, p.Copy, format, args...))
}

// withoutEmptyData returns an object as an API server stores it.
func withoutEmptyData(object Object) Object {
	for _, field := range []string{"data", "binaryData"} {
		if values, _, _ := unstructured.NestedMap(object.Object, field); len(values) == 0 {
			delete(object.Object, field)
		}
	}
	return object
}

// Release plays the deletion of a Work with preserveResourcesOnDeletion.
func (p *Pipeline) Release(t T) error {
	t.Helper()
	manifest := Merged(t, Manifest(t, p.Work), `metadata: {labels: {karmada.io/managed: null}, annotations: {%s: null, %s: null}}`,
		managedAnnotations, managedLabels)
	p.Work = nil
	_, err := p.update(t, manifest, nil)
	return err
}

// RequireSettled checks that feeding the result back writes nothing more, here or in the member.
func (p *Pipeline) RequireSettled(t T, rounds int) {
	t.Helper()
	for range rounds {
		before := p.Work
		require.NoError(t, p.Bind(t))
		require.Equal(t, before, p.Work, "the Work must not be written again")
		wrote, err := p.Execute(t)
		require.NoError(t, err)
		require.False(t, wrote, "the copy must not be written again")
	}
}
