package interpreter

import (
	"fmt"

	"holdfast.dev/holdfast/internal/karmadakeys"
)

// An OptIn says what becomes of a member's attempt to opt its own copy in.
type OptIn string

// The results of an attempt. An OptIn is empty if the member has made none.
const (
	OptInActive  OptIn = "active"
	OptInIgnored OptIn = "ignored"
)

// memberAnnotations reads the annotations that a member has set on its copy. Only the template
// may name formats and scripts.
func memberAnnotations(member Object) lookup {
	return func(key string) (string, bool) {
		value, set := member.Annotation(key)
		return value, set && key != AnnotationFormats && key != AnnotationScript && !member.lists(karmadakeys.ManagedAnnotations, key)
	}
}

// MemberOptIn reports on the annotations that a member has set on its own copy.
func (b Builtin) MemberOptIn(member Object) OptIn {
	switch {
	case !memberOptsIn(member):
		return ""
	case b.AllowMemberOptIn && !hasRetainAnnotation(member.TemplateAnnotation):
		return OptInActive
	case member.lists(karmadakeys.ManagedAnnotations, AnnotationRetain) && !member.hasAnnotation(AnnotationRetainFields):
		return "" // The template has opted in, and the member only tries to narrow that.
	default:
		return OptInIgnored
	}
}

// optInByMember returns the member's policy, and desired with a base. Admission added none, since the
// template has not opted in.
func optInByMember(desired, observed Object) (policy, Object, error) {
	// Only an earlier answer can have put a base here, so this is a retry after a write conflict.
	// That base is in managed-annotations, so Karmada has dropped the copy's.
	if _, isRetry := desired.TemplateAnnotation(AnnotationBase); isRetry {
		return policy{}, Object{}, ErrStale
	}
	p, err := parsePolicy(desired, memberAnnotations(observed))
	if err != nil {
		return policy{}, Object{}, fmt.Errorf("the member's copy: %w", err)
	}
	if p.mode == retainNothing {
		return p, desired, nil
	}
	if p.formats, err = parseFormats(templateAnnotations(desired, observed)); err != nil {
		return policy{}, Object{}, err
	}
	if readBase(observed) == nil {
		p.mode = retainSeed // The annotation may have come with the edits, deletions among them.
		p.byMember = true
	}
	desired, err = withBase(desired, false, observed)
	return p, desired, err
}
