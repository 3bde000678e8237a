package interpreter

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter/tree"
)

// maxReason keeps a hook's reason fit for an annotation and a table.
const maxReason = 512

// Paused pauses an object that has the pause label, or a paused-until that has not come yet.
func (b Builtin) Paused(_ context.Context, object Object) (Pause, error) {
	label, labelErr := parseWord(object.Label, "label", LabelPaused, "true", "false")
	until, untilErr := parseUntil(object)
	if err := joinMistakes(labelErr, untilErr); err != nil {
		return Pause{}, err
	}
	reason, _ := object.Annotation(AnnotationPauseReason)
	switch {
	case label == "true":
		return Pause{Paused: true, Reason: reason}, nil
	case time.Now().Before(until):
		return Pause{Paused: true, Reason: reason, Until: until}, nil
	default:
		return Pause{}, nil
	}
}

func parseUntil(o Object) (time.Time, error) {
	text, set := o.Annotation(AnnotationPausedUntil)
	if !set {
		return time.Time{}, nil
	}
	until, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1))
	if err != nil {
		return until, fmt.Errorf("annotation %s: got %s, want an RFC 3339 time with its zone, such as 2030-01-02T15:04:05Z", AnnotationPausedUntil, quote(text))
	}
	return until, nil
}

// Hold returns the manifest that a paused object's Work keeps: stored, with the mark of the pause
// and whatever in incoming only protects. It also reports whether anything else in incoming waits.
//
// Whichever hook paused the object, the mark includes the pause label. The result is therefore
// paused in its own right when it passes through admission again, even if it predates the cause.
func Hold(stored, incoming Object, pause Pause) (held Object, waiting bool, err error) {
	wanted, err := parsePolicy(incoming.Annotation)
	if err != nil {
		return Object{}, false, fmt.Errorf("%s: %w", incoming, err)
	}
	held = stored
	// A stored policy with a mistake makes every Retain fail. Any sound opt-in may replace it.
	current, mistake := parsePolicy(stored.Annotation)
	if wanted.mode != retainNothing {
		if mistake != nil {
			held, current, mistake = held.withoutAnnotation(AnnotationRetainFields), policy{}, nil
		}
		held = protect(held, incoming, current, wanted)
	}
	held = protectFields(held, incoming, current, wanted)
	held = mark(held, incoming, pause)
	if mistake == nil {
		if held, err = Stamp(held); err != nil {
			return Object{}, false, err
		}
	}
	return held, !content(held).Equal(content(mark(incoming, incoming, pause))), nil
}

// protect gives held the annotations that keep every edit that either policy keeps.
func protect(held, incoming Object, current, wanted policy) Object {
	if current.mode == retainNothing {
		current = wanted
	}
	if wanted.mode >= current.mode {
		held = copyAnnotations(held, incoming, AnnotationRetain)
	}
	if current.templateWins || !wanted.templateWins {
		held = copyAnnotations(held, incoming, AnnotationOnConflict)
	}
	held = copyAnnotations(held, incoming, AnnotationFormats)
	switch keys := current.keys.union(wanted.keys).String(); keys {
	case wanted.keys.String():
		return copyAnnotations(held, incoming, AnnotationRetainKeys)
	case "":
		return held.withoutAnnotation(AnnotationRetainKeys)
	default:
		return held.withAnnotation(AnnotationRetainKeys, keys)
	}
}

func protectFields(held, incoming Object, current, wanted policy) Object {
	if wanted.fields == nil {
		return held
	}
	held = copyAnnotations(held, incoming, AnnotationRetainFields)
	for _, path := range current.fields {
		if !slices.ContainsFunc(wanted.fields, func(other []string) bool { return slices.Equal(path, other) }) {
			pointers, _ := held.Annotation(AnnotationRetainFields)
			held = held.withAnnotation(AnnotationRetainFields, pointers+","+tree.Pointer(path))
		}
	}
	return held
}

func mark(o, incoming Object, pause Pause) Object {
	o = o.withListed("labels", karmadakeys.ManagedLabels, LabelPaused, tree.NewString("true"))
	o = copyAnnotations(o, incoming, AnnotationPausedUntil, AnnotationPauseReason)
	if pause.Reason != "" {
		reason := strings.ToValidUTF8(pause.Reason[:min(len(pause.Reason), maxReason)], "")
		o = o.withAnnotation(AnnotationPauseReason, reason)
	}
	return o
}

func copyAnnotations(to, from Object, keys ...string) Object {
	for _, key := range keys {
		if value, set := from.Annotation(key); set {
			to = to.withAnnotation(key, value)
		} else {
			to = to.withoutAnnotation(key)
		}
	}
	return to
}

// content leaves out the bookkeeping that changes along with a pause.
func content(o Object) tree.Value {
	for _, key := range []string{karmadakeys.ManagedAnnotations, karmadakeys.ManagedLabels, karmadakeys.TemplateGeneration, karmadakeys.LastApplied, AnnotationBase, AnnotationBaseText} {
		o = o.Without("metadata", "annotations", key)
	}
	if o.Get("metadata", "annotations").Len() == 0 {
		o = o.Without("metadata", "annotations")
	}
	return o.Get()
}
