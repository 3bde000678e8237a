package interpreter

import (
	"encoding/json"
)

// A Conflict is a key that both sides changed and on which they still disagree.
type Conflict struct {
	Key string `json:"key"`
	// Lines are those of the template's value, such as "3-4,9". None means the whole key.
	Lines string `json:"lines,omitempty"`
}

// maxConflictsSize holds a few hundred ordinary keys, and leaves the base its room.
const maxConflictsSize = 8 << 10

// storedConflicts is the value of the conflicts annotation.
type storedConflicts struct {
	Version   int        `json:"version"`
	Conflicts []Conflict `json:"conflicts"`
	// Omitted counts the conflicts that there was no room to name.
	Omitted int `json:"omitted,omitempty"`
}

// readConflicts treats a garbled annotation as none: it only reports, and decides nothing.
func readConflicts(o Object) storedConflicts {
	var stored storedConflicts
	text, set := o.Annotation(AnnotationConflicts)
	if !set || json.Unmarshal([]byte(text), &stored) != nil || stored.Version != 1 {
		return storedConflicts{}
	}
	return stored
}

func (s storedConflicts) byKey() map[string]Conflict {
	if len(s.Conflicts) == 0 {
		return nil
	}
	conflicts := make(map[string]Conflict, len(s.Conflicts))
	for _, c := range s.Conflicts {
		conflicts[c.Key] = c
	}
	return conflicts
}

// writeConflicts returns o reporting these conflicts, and so many more without a name.
func writeConflicts(o Object, conflicts []Conflict, unnamed int) Object {
	if len(conflicts)+unnamed <= 0 {
		return o.withoutAnnotation(AnnotationConflicts)
	}
	stored := storedConflicts{Version: 1, Conflicts: conflicts, Omitted: max(unnamed, 0)}
	return o.withAnnotation(AnnotationConflicts, stored.within(maxConflictsSize).encode())
}

// within returns s with as few names left out as it takes to fit in size bytes.
func (s storedConflicts) within(size int) storedConflicts {
	for len(s.Conflicts) > 0 && len(s.encode()) > size {
		named := len(s.Conflicts) * 3 / 4
		s.Conflicts, s.Omitted = s.Conflicts[:named], s.Omitted+len(s.Conflicts)-named
	}
	return s
}

func (s storedConflicts) encode() string {
	text, _ := json.Marshal(s) // Strings and numbers always encode.
	return string(text)
}
