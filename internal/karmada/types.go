// Package karmada declares the few fields of Karmada's API that Holdfast needs, and a client for them.
package karmada

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// The resources that Holdfast reads or writes.
var (
	Works               = resource("work.karmada.io", "v1alpha1", "works")
	Bindings            = resource("work.karmada.io", "v1alpha2", "resourcebindings")
	ClusterBindings     = resource("work.karmada.io", "v1alpha2", "clusterresourcebindings")
	Clusters            = resource("cluster.karmada.io", "v1alpha1", "clusters")
	InterpreterWebhooks = resource("config.karmada.io", "v1alpha1", "resourceinterpreterwebhookconfigurations")
	MutatingWebhooks    = resource("admissionregistration.k8s.io", "v1", "mutatingwebhookconfigurations")
	ValidatingWebhooks  = resource("admissionregistration.k8s.io", "v1", "validatingwebhookconfigurations")
	Customizations      = resource("config.karmada.io", "v1alpha1", "resourceinterpretercustomizations")
	Leases              = resource("coordination.k8s.io", "v1", "leases")
	ConfigMaps          = resource("", "v1", "configmaps")
	Secrets             = resource("", "v1", "secrets")
	Events              = resource("", "v1", "events")
	Namespaces          = resource("", "v1", "namespaces")
)

func resource(group, version, plural string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: group, Version: version, Resource: plural}
}

// What Karmada writes on Works, manifests and bindings.
const (
	AnnotationBindingNamespace = "resourcebinding.karmada.io/namespace"
	AnnotationBindingName      = "resourcebinding.karmada.io/name"
	AnnotationClusterBinding   = "clusterresourcebinding.karmada.io/name"
	AnnotationDependencies     = "resourcebinding.karmada.io/dependencies"
	AnnotationTemplateUID      = "resourcetemplate.karmada.io/uid"
	AnnotationWorkNamespace    = "work.karmada.io/namespace"
	AnnotationWorkName         = "work.karmada.io/name"
	LabelWorkID                = "work.karmada.io/permanent-id"
)

const executionPrefix = "karmada-es-"

// ClusterOf returns the cluster whose Works are in a namespace.
func ClusterOf(namespace string) string { return strings.TrimPrefix(namespace, executionPrefix) }

// PropagatesFrom reports whether Karmada, as installed by default, copies objects out of a namespace.
func PropagatesFrom(namespace string) bool {
	return namespace != "karmada-system" && namespace != "karmada-cluster" &&
		!strings.HasPrefix(namespace, executionPrefix) && !strings.HasPrefix(namespace, "kube-")
}

// A Ref names an object, or without a name a collection.
type Ref struct {
	Resource        schema.GroupVersionResource
	Namespace, Name string
}

func (r Ref) String() string {
	return strings.TrimRight(r.Resource.Resource+" "+strings.Trim(r.Namespace+"/"+r.Name, "/"), " ")
}

// A Work carries one manifest to one cluster.
type Work struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              WorkSpec `json:"spec"`
	Status            struct {
		Conditions       []metav1.Condition `json:"conditions"`
		ManifestStatuses []struct {
			Status CopyStatus `json:"status"`
		} `json:"manifestStatuses"`
	} `json:"status,omitzero"`
}

// WorkSpec is the spec of a Work.
type WorkSpec struct {
	Workload struct {
		Manifests []tree.Value `json:"manifests"`
	} `json:"workload"`
	SuspendDispatching          *bool `json:"suspendDispatching,omitempty"`
	PreserveResourcesOnDeletion *bool `json:"preserveResourcesOnDeletion,omitempty"`
}

// Ref names the Work.
func (w *Work) Ref() Ref { return Ref{Works, w.Namespace, w.Name} }

// Manifest returns the first manifest, which is the only one in a Work that has a binding.
func (w *Work) Manifest() (interpreter.Object, error) {
	var first tree.Value
	if len(w.Spec.Workload.Manifests) > 0 {
		first = w.Spec.Workload.Manifests[0]
	}
	return interpreter.NewObject(first)
}

// BindingOf returns the binding that a Work's annotations name. Its name is empty if there is none.
func BindingOf(annotations map[string]string) Ref {
	if name := annotations[AnnotationClusterBinding]; name != "" {
		return Ref{Resource: ClusterBindings, Name: name}
	}
	return Ref{Bindings, annotations[AnnotationBindingNamespace], annotations[AnnotationBindingName]}
}

// A Binding is a ResourceBinding or a ClusterResourceBinding.
type Binding struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              BindingSpec `json:"spec"`
}

// BindingSpec is the spec of a Binding.
type BindingSpec struct {
	Resource                    Template   `json:"resource"`
	Clusters                    []Target   `json:"clusters,omitempty"`
	RequiredBy                  []Parent   `json:"requiredBy,omitempty"`
	GracefulEvictionTasks       []Eviction `json:"gracefulEvictionTasks,omitempty"`
	Replicas                    int32      `json:"replicas,omitempty"`
	PropagateDeps               bool       `json:"propagateDeps,omitempty"`
	PreserveResourcesOnDeletion bool       `json:"preserveResourcesOnDeletion,omitempty"`
	Suspension                  Suspension `json:"suspension,omitzero"`
	// Placement is nil for an object that is propagated only as a dependency.
	Placement *struct{} `json:"placement,omitempty"`
}

// A Suspension is Karmada's own way to stop dispatching.
type Suspension struct {
	Dispatching           bool `json:"dispatching,omitempty"`
	DispatchingOnClusters struct {
		ClusterNames []string `json:"clusterNames,omitempty"`
	} `json:"dispatchingOnClusters,omitzero"`
}

// Covers reports whether the policy suspends dispatching to a cluster.
func (s Suspension) Covers(cluster string) bool {
	return s.Dispatching || slices.Contains(s.DispatchingOnClusters.ClusterNames, cluster)
}

// A Template names the object that a binding propagates.
type Template struct {
	APIVersion      string    `json:"apiVersion"`
	Kind            string    `json:"kind"`
	Namespace       string    `json:"namespace,omitempty"`
	Name            string    `json:"name"`
	UID             types.UID `json:"uid,omitempty"`
	ResourceVersion string    `json:"resourceVersion,omitempty"`
}

// TemplateOf returns the template that a manifest or member copy was made from.
func TemplateOf(o interpreter.Object) Template {
	uid, _ := o.Annotation(AnnotationTemplateUID)
	return Template{
		APIVersion: o.Get("apiVersion").Text(), Kind: o.Get("kind").Text(),
		Namespace: o.Namespace(), Name: o.Name(), UID: types.UID(uid),
	}
}

// Unversioned returns what stays the same when a template is changed or made anew.
func (t Template) Unversioned() Template {
	t.UID, t.ResourceVersion = "", ""
	return t
}

func (t Template) String() string {
	return t.Kind + "/" + strings.TrimPrefix(t.Namespace+"/"+t.Name, "/")
}

// A Target is a cluster that the scheduler chose.
type Target struct {
	Name     string `json:"name"`
	Replicas int32  `json:"replicas,omitempty"`
}

// A Parent is a binding that needs another as a dependency.
type Parent struct {
	Namespace string   `json:"namespace,omitempty"`
	Name      string   `json:"name"`
	Clusters  []Target `json:"clusters,omitempty"`
}

// Targets reports whether the parent is in a cluster.
func (p Parent) Targets(cluster string) bool {
	return slices.ContainsFunc(p.Clusters, func(t Target) bool { return t.Name == cluster })
}

// An Eviction is a cluster that a binding is leaving.
type Eviction struct {
	FromCluster string `json:"fromCluster"`
	PurgeMode   string `json:"purgeMode"`
}

// Ref names the binding.
func (b *Binding) Ref() Ref {
	if b.Namespace == "" {
		return Ref{Resource: ClusterBindings, Name: b.Name}
	}
	return Ref{Bindings, b.Namespace, b.Name}
}

// Targets reports whether Karmada wants to keep the binding's Work in a cluster, pins aside.
func (b *Binding) Targets(cluster string) bool {
	return Parent{Clusters: b.Spec.Clusters}.Targets(cluster) ||
		slices.ContainsFunc(b.Spec.RequiredBy, func(p Parent) bool { return !b.isPin(p) && p.Targets(cluster) }) ||
		slices.ContainsFunc(b.Spec.GracefulEvictionTasks, func(e Eviction) bool {
			return e.FromCluster == cluster && e.PurgeMode != "Directly" && e.PurgeMode != "Immediately"
		})
}
