package karmada

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"holdfast.dev/holdfast/interpreter"
)

// A Registration says what Karmada asks Holdfast. A nil one answers for no kind.
type Registration Configuration[InterpreterWebhook]

// Registration returns nil if Holdfast is not registered.
func (c *Client) Registration(ctx context.Context) (*Registration, error) {
	return Find[Registration](ctx, c, Ref{Resource: InterpreterWebhooks, Name: Name})
}

// Retains reports whether Karmada asks before it updates a copy of a kind.
func (r *Registration) Retains(kind schema.GroupVersionKind) bool {
	return r != nil && slices.ContainsFunc(r.Webhooks, func(w InterpreterWebhook) bool { return w.Answers("Retain", kind) })
}

// Saves reports whether the edits that are kept for a kind are saved as MemberEdits. A server does
// that only for requests whose URL has its token.
func (r *Registration) Saves(kind schema.GroupVersionKind) bool {
	return r != nil && slices.ContainsFunc(r.Webhooks, func(w InterpreterWebhook) bool {
		return w.Answers("Retain", kind) && w.ClientConfig.URL != nil && strings.Contains(*w.ClientConfig.URL, "/interpret/")
	})
}

// ReportsEdits is true for the kinds whose status is a CopyStatus. Any other has a status of its own.
func ReportsEdits(kind schema.GroupVersionKind) bool {
	return kind.Group == "" && (kind.Kind == "ConfigMap" || kind.Kind == "Secret")
}

// KindName writes a kind as --kinds takes it, such as apps/v1/Deployment.
func KindName(kind schema.GroupVersionKind) string {
	return kind.GroupVersion().String() + "/" + kind.Kind
}

// WhyNotKept tells the owner of an opted-in object what to do about a kind that is not registered.
func WhyNotKept(kind schema.GroupVersionKind) string {
	text := "edits are not kept: add " + KindName(kind) + " to the server's --kinds"
	if interpreter.Displaces(kind) != "" {
		text += " with --replace-karmada-retain"
	}
	return text + ", or take the opt-in off"
}
