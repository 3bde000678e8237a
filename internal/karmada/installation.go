package karmada

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The names of what Holdfast makes on Karmada.
const (
	// Name is that of the webhook configurations and of the Lease.
	Name = "holdfast"
	// CASecret keeps the certificate authorities.
	CASecret = "holdfast-ca"
)

// OwnMeta returns the metadata for an object that Holdfast makes.
func OwnMeta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name,
		Labels: map[string]string{"app.kubernetes.io/managed-by": Name},
	}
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

// An InterpreterRule says what a webhook is asked.
type InterpreterRule struct {
	Operations  []string `json:"operations"`
	APIGroups   []string `json:"apiGroups"`
	APIVersions []string `json:"apiVersions"`
	Kinds       []string `json:"kinds"`
}
