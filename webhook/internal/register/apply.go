package register

import (
	"context"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"holdfast.dev/holdfast/internal/karmada"
)

// Apply creates or corrects the configurations, and reports whether any changed.
func (r Registration) Apply(ctx context.Context, client *karmada.Client) (changed bool, err error) {
	// Retain goes first: until it is registered, Karmada reverts edits.
	interpreterChanged, err := apply(ctx, client, karmada.InterpreterWebhooks, "ResourceInterpreterWebhookConfiguration", r.interpreterWebhooks())
	if err != nil {
		return false, err
	}
	mutatingChanged, err := apply(ctx, client, karmada.MutatingWebhooks, "MutatingWebhookConfiguration", r.mutatingWebhooks())
	if err != nil {
		return interpreterChanged, err
	}
	validatingChanged, err := apply(ctx, client, karmada.ValidatingWebhooks, "ValidatingWebhookConfiguration", r.validatingWebhooks())
	return interpreterChanged || mutatingChanged || validatingChanged, err
}

// apply always writes, and leaves it to the API server to fill in defaults and see that nothing differs.
func apply[Webhook any](ctx context.Context, client *karmada.Client, resource schema.GroupVersionResource, kind string, webhooks []Webhook) (changed bool, err error) {
	ref := karmada.Ref{Resource: resource, Name: karmada.Name}
	err = karmada.RetryRace(func() error {
		stored, err := karmada.Find[metav1.PartialObjectMetadata](ctx, client, ref)
		if err != nil {
			return err
		}
		wanted := karmada.Configuration[Webhook]{
			TypeMeta:   metav1.TypeMeta{APIVersion: resource.GroupVersion().String(), Kind: kind},
			ObjectMeta: karmada.OwnMeta("", karmada.Name), Webhooks: webhooks,
		}
		if stored == nil {
			changed = true
			return karmada.Create(ctx, client, ref, &wanted)
		}
		wanted.ObjectMeta = stored.ObjectMeta
		err = karmada.Update(ctx, client, ref, &wanted)
		changed = wanted.ResourceVersion != stored.ResourceVersion
		return err
	})
	return changed, err
}

// Published returns the bundle of every registered webhook.
func Published(ctx context.Context, client *karmada.Client) ([][]byte, error) {
	type webhook struct {
		ClientConfig admissionv1.WebhookClientConfig `json:"clientConfig"`
	}
	var bundles [][]byte
	for _, resource := range karmada.Configurations {
		stored, err := karmada.Get[karmada.Configuration[webhook]](ctx, client, karmada.Ref{Resource: resource, Name: karmada.Name})
		if err != nil {
			return nil, err
		}
		for _, w := range stored.Webhooks {
			bundles = append(bundles, w.ClientConfig.CABundle)
		}
	}
	return bundles, nil
}
