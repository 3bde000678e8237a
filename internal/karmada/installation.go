package karmada

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"holdfast.dev/holdfast/interpreter/tree"
)

// The names of what Holdfast makes on Karmada.
const (
	// Name is that of the webhook configurations and of the Lease.
	Name = "holdfast"
	// CASecret keeps the certificate authorities.
	CASecret = "holdfast-ca"
	// Installation is the ConfigMap that exists for as long as Holdfast is installed. A server makes it
	// only when it starts, and stops writing to Karmada when it goes.
	Installation = "holdfast-installation"
	// KeyOtherHooks is true in it if the server has hooks that cannot be seen on Karmada.
	KeyOtherHooks = "other-hooks"

	// LabelManagedBy is set to Name on all of them, and OwnSelector selects by it.
	LabelManagedBy = "app.kubernetes.io/managed-by"
	OwnSelector    = LabelManagedBy + "=" + Name
	// AnnotationFormat has the version of an object's content.
	AnnotationFormat = "holdfast.dev/format"
)

// LastGood is the label of a ConfigMap that has the last good version of a script, and the annotation that names the script.
const LastGood = "holdfast.dev/last-good"

// OwnMeta returns the metadata for an object that Holdfast makes.
func OwnMeta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name,
		Labels: map[string]string{LabelManagedBy: Name},
	}
}

// NamespaceOf returns the server's namespace, given its ValidatingWebhookConfiguration.
func NamespaceOf(configuration tree.Value) string {
	return configuration.Get("webhooks", "0", "namespaceSelector", "matchLabels", "kubernetes.io/metadata.name").Text()
}

// AsConfigMap adds the type that an API server leaves out of a list's items.
func AsConfigMap(item tree.Value) tree.Value {
	return item.With(tree.NewString("v1"), "apiVersion").With(tree.NewString("ConfigMap"), "kind")
}

// Configurations are the resources in which Holdfast registers, under Name.
var Configurations = []schema.GroupVersionResource{InterpreterWebhooks, MutatingWebhooks, ValidatingWebhooks}

// A Configuration is the shape that all kinds of webhook configuration share.
type Configuration[Webhook any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Webhooks          []Webhook `json:"webhooks"`
}

// An InterpreterWebhook is one entry of a ResourceInterpreterWebhookConfiguration.
type InterpreterWebhook struct {
	Name                       string                          `json:"name"`
	ClientConfig               admissionv1.WebhookClientConfig `json:"clientConfig"`
	Rules                      []InterpreterRule               `json:"rules"`
	TimeoutSeconds             int32                           `json:"timeoutSeconds,omitempty"`
	InterpreterContextVersions []string                        `json:"interpreterContextVersions"`
}

// Answers reports whether the webhook is registered for an operation on a kind.
func (w InterpreterWebhook) Answers(operation string, kind schema.GroupVersionKind) bool {
	has := func(list []string, item string) bool {
		return slices.Contains(list, item) || slices.Contains(list, "*")
	}
	return slices.ContainsFunc(w.Rules, func(r InterpreterRule) bool {
		return has(r.Operations, operation) && has(r.APIGroups, kind.Group) && has(r.APIVersions, kind.Version) && has(r.Kinds, kind.Kind)
	})
}

// An InterpreterRule says what a webhook is asked.
type InterpreterRule struct {
	Operations  []string `json:"operations"`
	APIGroups   []string `json:"apiGroups"`
	APIVersions []string `json:"apiVersions"`
	Kinds       []string `json:"kinds"`
}
