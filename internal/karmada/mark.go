package karmada

import (
	"encoding/json"
	"time"
)

// What Holdfast writes on a Work itself. docs/formats.md specifies the values.
const (
	// LabelHeld selects the Works that have either annotation.
	LabelHeld = "holdfast.dev/held"
	// AnnotationHeld is set while a pause keeps the Work's manifest.
	AnnotationHeld = "holdfast.dev/held"
	// AnnotationRemovalHeld is set while a pause keeps the Work in a cluster that left the placement.
	AnnotationRemovalHeld = "holdfast.dev/removal-held"
)

// A Mark records why a Work is held, and what waits. It is the value of
// AnnotationHeld or AnnotationRemovalHeld.
type Mark struct {
	Version int       `json:"version"`
	Reason  string    `json:"reason,omitempty"`
	Until   time.Time `json:"until,omitzero"`
	// Waiting is set if the resume will change something.
	Waiting bool `json:"waiting,omitempty"`
	// ByHook is set if the pause can end while the object stays the same.
	ByHook bool `json:"byHook,omitempty"`
	// New is set for a Work that was made during the pause and has never been dispatched.
	New bool `json:"new,omitempty"`
}

// ParseMark returns nil for empty text. Text that it cannot read gives a Mark of version 0.
func ParseMark(text string) *Mark {
	if text == "" {
		return nil
	}
	var m Mark
	if json.Unmarshal([]byte(text), &m) != nil || m.Version != 1 {
		return &Mark{Waiting: true}
	}
	return &m
}

// Encode returns the stored form, or "" for nil.
func (m *Mark) Encode() string {
	if m == nil {
		return ""
	}
	current := *m
	current.Version = 1
	text, _ := json.Marshal(current) // Until comes from RFC 3339, so it encodes.
	return string(text)
}
