package karmada

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// The keys of a hot-fix. docs/formats.md specifies the values.
const (
	// AnnotationHotfix is on a Work whose copy is the member's to edit. LabelHotfix selects those Works.
	AnnotationHotfix = "holdfast.dev/hotfix"
	LabelHotfix      = "holdfast.dev/hotfix"
	// AnnotationHotfixUndo is on that Work's manifest, and so on the copy. It has the annotations that
	// the hot-fix has replaced.
	AnnotationHotfixUndo = "holdfast.dev/hotfix-undo"
)

// A Hotfix gives one copy to its member for a time. It is the value of AnnotationHotfix.
type Hotfix struct {
	Version int    `json:"version"`
	Reason  string `json:"reason,omitempty"`
	// Since tells one hot-fix of a copy from the next.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Confirmed is set once Karmada has asked the server about a copy that carries this hot-fix.
	Confirmed bool `json:"confirmed,omitempty"`
}

// ParseHotfix returns nil for empty text. Text that it cannot read gives a Hotfix of version 0, which
// keeps edits and never runs out.
func ParseHotfix(text string) *Hotfix {
	if text == "" {
		return nil
	}
	var h Hotfix
	if json.Unmarshal([]byte(text), &h) != nil || h.Version != 1 || h.Since.IsZero() || h.Until.IsZero() {
		return &Hotfix{}
	}
	return &h
}

// IsReadable reports whether the hot-fix is in a format that this release knows.
func (h *Hotfix) IsReadable() bool { return h.Version == 1 }

// IsOver reports whether the time is up. The hot-fix stands until the leader removes it.
func (h *Hotfix) IsOver(now time.Time) bool { return h.IsReadable() && !now.Before(h.Until) }

// String gives the end and the reason.
func (h *Hotfix) String() string {
	if !h.IsReadable() {
		return "hot-fix with an unreadable end"
	}
	text := "hot-fix until " + h.Until.UTC().Format(time.RFC3339)
	if !h.Confirmed {
		text += " (unconfirmed)"
	}
	if h.Reason != "" {
		text += ": " + h.Reason
	}
	return text
}

// Hotfix returns the Work's hot-fix, or nil.
func (w *Work) Hotfix() *Hotfix { return ParseHotfix(w.Annotations[AnnotationHotfix]) }

// SetHotfix writes a Work's hot-fix, or ends it if h is nil, and returns the Work as admission has left
// it. It fails with a conflict if the Work has changed since that version.
func (c *Client) SetHotfix(ctx context.Context, work Ref, resourceVersion string, h *Hotfix) (*Work, error) {
	annotation, label := tree.NewNull(), tree.NewNull()
	if h != nil {
		current := *h
		current.Version = 1
		text, err := json.Marshal(current)
		if err != nil {
			return nil, err
		}
		annotation, label = tree.NewString(string(text)), tree.NewString("true")
	}
	stored, err := c.Patch(ctx, work, tree.Value{}.With(tree.NewString(resourceVersion), "metadata", "resourceVersion").
		With(annotation, "metadata", "annotations", AnnotationHotfix).With(label, "metadata", "labels", LabelHotfix))
	if err != nil {
		return nil, err
	}
	result := new(Work)
	return result, json.Unmarshal(stored.AppendJSON(nil), result)
}

// A HotfixedCopy is a hot-fix, and where it is.
type HotfixedCopy struct {
	*Hotfix
	Binding Ref
	Cluster string
}

// ListHotfixes returns those of all Works that are not terminating.
func (c *Client) ListHotfixes(ctx context.Context) (found []HotfixedCopy, err error) {
	err = List(ctx, c, Query{Resource: Works, LabelSelector: LabelHotfix, MetadataOnly: true}, func(work *metav1.PartialObjectMetadata) error {
		if h := ParseHotfix(work.Annotations[AnnotationHotfix]); h != nil && work.DeletionTimestamp == nil {
			found = append(found, HotfixedCopy{h, BindingOf(work.Annotations), ClusterOf(work.Namespace)})
		}
		return nil
	})
	return found, err
}

// A hotfixUndo is the value of AnnotationHotfixUndo.
type hotfixUndo struct {
	Version  int               `json:"version"`
	Since    time.Time         `json:"since,omitzero"`
	Replaced map[string]string `json:"replaced,omitempty"`
}

// replacedByHotfix are the annotations that could keep an edit from staying.
var replacedByHotfix = []string{interpreter.AnnotationRetain, interpreter.AnnotationRetainKeys, interpreter.AnnotationOnConflict}

func undoIn(o interpreter.Object) (undo hotfixUndo, found bool) {
	text, found := o.TemplateAnnotation(AnnotationHotfixUndo)
	return undo, found && json.Unmarshal([]byte(text), &undo) == nil && undo.Version == 1
}

// AddTo returns a manifest that gives every key to the member. It needs to be stamped again.
func (h *Hotfix) AddTo(manifest interpreter.Object) interpreter.Object {
	undo := hotfixUndo{Version: 1, Since: h.Since, Replaced: map[string]string{}}
	for _, key := range replacedByHotfix {
		if value, set := manifest.Annotation(key); set {
			undo.Replaced[key], manifest = value, manifest.Without("metadata", "annotations", key)
		}
	}
	mode := "true"
	if strings.EqualFold(strings.TrimSpace(undo.Replaced[interpreter.AnnotationRetain]), "seed") {
		mode = "seed" // It keeps more.
	}
	text, _ := json.Marshal(undo) // Since comes from RFC 3339, so it encodes.
	return WithKeyLists(manifest.With(tree.NewString(mode), "metadata", "annotations", interpreter.AnnotationRetain).
		With(tree.NewString(string(text)), "metadata", "annotations", AnnotationHotfixUndo))
}

// IsIn reports whether a manifest or copy carries this hot-fix, and not an earlier one.
func (h *Hotfix) IsIn(o interpreter.Object) bool {
	undo, found := undoIn(o)
	return found && undo.Since.Equal(h.Since)
}

// HasHotfix reports whether a manifest or copy carries any hot-fix.
func HasHotfix(o interpreter.Object) bool {
	_, found := undoIn(o)
	return found
}

// EndsHotfix reports whether a Retain request takes a hot-fix off a copy.
func EndsHotfix(desired, observed interpreter.Object) bool {
	return HasHotfix(observed) && !HasHotfix(desired)
}

// WithoutHotfix returns a manifest with its template's annotations, and stamped as those ask.
func WithoutHotfix(manifest interpreter.Object) interpreter.Object {
	undo, found := undoIn(manifest)
	if !found {
		return manifest
	}
	plain := manifest.Without("metadata", "annotations", AnnotationHotfixUndo)
	for _, key := range replacedByHotfix {
		plain = plain.Without("metadata", "annotations", key)
		if value, set := undo.Replaced[key]; set {
			plain = plain.With(tree.NewString(value), "metadata", "annotations", key)
		}
	}
	plain = WithKeyLists(plain)
	if stamped, err := interpreter.Restamp(manifest, plain); err == nil {
		return stamped
	}
	return plain // Admission says what the mistake is.
}
