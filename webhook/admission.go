package webhook

import (
	"context"
	"errors"
	"net/http"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
	"holdfast.dev/holdfast/webhook/internal/admit"
	"holdfast.dev/holdfast/webhook/internal/works"
)

func (s *server) admissionProtocol() protocol {
	return protocol{
		apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview",
		operation: func(request tree.Value) string {
			if request.Get("operation").Text() == "DELETE" {
				return "AdmitDeletion"
			}
			return "Admit"
		},
		answer:  s.admit,
		refusal: denied,
	}
}

func allowed() response { return response{Allowed: new(true)} }

func denied(why *status) response { return response{Allowed: new(false), Status: why} }

func (s *server) admit(ctx context.Context, request tree.Value) (response, error) {
	switch kind := request.Get("kind", "kind").Text(); kind {
	case "Work":
		return s.admitWork(ctx, request)
	case "ConfigMap":
		return s.admitScript(ctx, request)
	default:
		return response{}, badRequest("request.kind: got %.80q, want Work or ConfigMap", kind)
	}
}

func (s *server) admitWork(ctx context.Context, request tree.Value) (response, error) {
	if request.Get("subResource").Text() != "" {
		return allowed(), nil
	}
	stored, incoming := request.Get("oldObject"), request.Get("object")
	operation := request.Get("operation").Text()
	switch {
	case operation == "CREATE":
		stored = tree.Value{}
	case operation != "UPDATE" && operation != "DELETE":
		return response{}, badRequest("request.operation: got %.80q, want CREATE, UPDATE or DELETE", operation)
	case stored.Kind() != tree.Map:
		return response{}, badRequest("request.oldObject: got %s, want a Work", stored.Kind())
	case operation == "DELETE":
		return s.admitDeletion(ctx, request)
	}
	work, err := admit.Write(ctx, s.hooks, stored, incoming)
	if err != nil {
		return response{}, err
	}
	return allowed().withPatch(incoming, work), nil
}

func (s *server) admitDeletion(ctx context.Context, request tree.Value) (response, error) {
	work := request.Get("oldObject")
	// Works are deleted as a collection, without a name, when their cluster is removed.
	if request.Get("name").Text() == "" || !admit.Holdable(work) {
		return allowed(), nil
	}
	hold, err := s.deletionHold(ctx, work, request.Get("dryRun").IsTrue())
	if err != nil {
		return response{}, err
	}
	if hold != nil {
		return denied(&status{http.StatusForbidden, hold.Reason + "; the copy stays until the resume"}), nil
	}
	return allowed(), nil
}

func (s *server) deletionHold(ctx context.Context, work tree.Value, dryRun bool) (*karmada.Hold, error) {
	if s.link != nil {
		hold, err := s.link.keeper.Deletion(ctx, work, dryRun)
		if errors.Is(err, works.ErrNoAccess) && !s.isGuarded(ctx, work) {
			s.log.Warn("a deletion goes ahead unchecked", "error", err)
			return nil, nil
		}
		if !errors.Is(err, works.ErrUnknownWork) {
			return hold, err
		}
	}
	manifest, pause, err := admit.PauseOf(ctx, s.hooks, work)
	if !pause.Paused {
		return nil, err
	}
	return works.HoldFor(manifest.String(), pause), nil
}

// isGuarded reports whether a Work is one of those whose admission fails closed.
func (s *server) isGuarded(ctx context.Context, work tree.Value) bool {
	manifest, pause, err := admit.PauseOf(ctx, s.hooks, work)
	_, optedIn := manifest.Annotation(interpreter.AnnotationBase)
	return err != nil || pause.Paused || optedIn || work.Get("metadata", "annotations", karmada.AnnotationRemovalHeld).Exists()
}
