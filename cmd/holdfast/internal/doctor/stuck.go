package doctor

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"holdfast.dev/holdfast/internal/karmada"
)

// tooLarge matches the refusals of etcd, of its gRPC client and of the API server.
var tooLarge = regexp.MustCompile(`request is too large|message larger than max|Request entity too large`)

// stuckObjects returns those whose Works Karmada cannot write, for their size or because of Holdfast.
// The stored Work looks in order then, and Karmada records the failure in Events only.
func (d *doctor) stuckObjects(ctx context.Context) ([]string, error) {
	failures := map[karmada.Ref]*corev1.Event{}
	err := d.bindingEvents(ctx, "SyncWorkFailed", func(binding karmada.Ref, e *corev1.Event) {
		isOurs := tooLarge.MatchString(e.Message) || strings.Contains(e.Message, `.holdfast.dev"`)
		if earlier := failures[binding]; isOurs && (earlier == nil || earlier.LastTimestamp.Before(&e.LastTimestamp)) {
			failures[binding] = e.DeepCopy()
		}
	})
	if err != nil || len(failures) == 0 {
		return nil, err
	}
	err = d.bindingEvents(ctx, "SyncWorkSucceed", func(binding karmada.Ref, e *corev1.Event) {
		if failure := failures[binding]; failure != nil && !e.LastTimestamp.Before(&failure.LastTimestamp) {
			delete(failures, binding)
		}
	})
	if err != nil {
		return nil, err
	}
	var stuck []string
	for ref, e := range failures {
		binding, err := karmada.Find[karmada.Binding](ctx, d.client, ref)
		if err != nil {
			return nil, err
		}
		if binding == nil || binding.UID != e.InvolvedObject.UID {
			continue
		}
		cause := withoutTokens(e.Message)
		if tooLarge.MatchString(cause) {
			cause = "its Work is too large for etcd"
		}
		stuck = append(stuck, fmt.Sprintf("%s (%.300s)", binding.Spec.Resource, cause))
	}
	slices.Sort(stuck)
	return stuck, nil
}

func (d *doctor) bindingEvents(ctx context.Context, reason string, visit func(karmada.Ref, *corev1.Event)) error {
	return karmada.List(ctx, d.client, karmada.Query{Resource: karmada.Events, FieldSelector: "reason=" + reason}, func(e *corev1.Event) error {
		switch about := e.InvolvedObject; about.Kind {
		case "ResourceBinding":
			visit(karmada.Ref{Resource: karmada.Bindings, Namespace: about.Namespace, Name: about.Name}, e)
		case "ClusterResourceBinding":
			visit(karmada.Ref{Resource: karmada.ClusterBindings, Name: about.Name}, e)
		}
		return nil
	})
}
