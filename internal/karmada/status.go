package karmada

import (
	"encoding/json"

	"holdfast.dev/holdfast/interpreter"
)

// A CopyStatus is Holdfast's answer to InterpretStatus, which Karmada carries to the Work and the binding.
type CopyStatus struct {
	interpreter.Edits
	// Immutable is set for a copy that can take no more changes to its data.
	Immutable bool `json:"immutable,omitempty"`
}

// UnmarshalJSON takes the status of any other kind or interpreter for an empty one.
func (s *CopyStatus) UnmarshalJSON(text []byte) error {
	type plain CopyStatus
	if json.Unmarshal(text, (*plain)(s)) != nil {
		*s = CopyStatus{}
	}
	return nil
}
