package karmada

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// LabelRefusal is on the Event of a Refusal, and has its Stage.
	LabelRefusal = "holdfast.dev/refusal"

	annotationCluster    = "holdfast.dev/cluster"
	annotationGeneration = "holdfast.dev/generation"
)

// A Stage is where on its way an object has been refused. It is the reason of the Event.
type Stage string

// The stages.
const (
	WorkRefused   Stage = "WorkRefused"
	RetainRefused Stage = "RetainRefused"
)

// A Refusal is Holdfast's own record of an error that keeps a template from a cluster. It is an Event on
// the template, which is deleted when the error ends.
type Refusal struct {
	Template Template
	Cluster  string
	Stage    Stage
	// Generation is the binding's for WorkRefused, and the Work's for RetainRefused. The Refusal says nothing of another.
	Generation int64
	Message    string
}

// RefusalRef names the one Event that a binding can have for a cluster and a stage.
func RefusalRef(binding Ref, cluster string, stage Stage) Ref {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{binding.String(), cluster, string(stage)}))
	return Ref{Events, cmp.Or(binding.Namespace, metav1.NamespaceDefault), fmt.Sprintf("%s.%x", Name, sum[:10])}
}

// Ref names the Refusal's Event.
func (r Refusal) Ref() Ref { return RefusalRef(r.Template.Binding(), r.Cluster, r.Stage) }

// Event returns the stored form.
func (r Refusal) Event() *corev1.Event {
	e := NewEvent(r.Ref(), r.Template, string(r.Stage), inCluster(r.Cluster)+r.Message)
	e.Type, e.Labels[LabelRefusal] = corev1.EventTypeWarning, string(r.Stage)
	e.Annotations = map[string]string{AnnotationFormat: "1", annotationCluster: r.Cluster, annotationGeneration: strconv.FormatInt(r.Generation, 10)}
	return e
}

// RefusalIn returns nil for an Event that is no Refusal of a known format.
func RefusalIn(e *corev1.Event) *Refusal {
	generation, err := strconv.ParseInt(e.Annotations[annotationGeneration], 10, 64)
	if err != nil || e.Annotations[AnnotationFormat] != "1" {
		return nil
	}
	about, cluster := e.InvolvedObject, e.Annotations[annotationCluster]
	return &Refusal{
		Template: Template{APIVersion: about.APIVersion, Kind: about.Kind, Namespace: about.Namespace, Name: about.Name, UID: about.UID},
		Cluster:  cluster, Stage: Stage(e.Reason), Generation: generation, Message: strings.TrimPrefix(e.Message, inCluster(cluster)),
	}
}

func inCluster(name string) string { return "In cluster " + name + ": " }
