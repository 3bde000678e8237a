// Package defaultscript recognises the scripts that come with an install, for the server that
// updates them and the command that removes them.
package defaultscript

import (
	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
	"holdfast.dev/holdfast/lua"
)

// IsUntouched reports whether a ConfigMap is a default script that is still as Holdfast wrote it.
func IsUntouched(configMap tree.Value) bool {
	object, err := interpreter.NewObject(AsCopy(karmada.AsConfigMap(configMap)))
	if err != nil {
		return false
	}
	manager, _ := object.Label(karmada.LabelManagedBy)
	edits, _ := interpreter.Inspect(object)
	return manager == karmada.Name && lua.IsScript(object) && edits.Tracked && edits.Count() == 0
}

// AsCopy returns a script's ConfigMap without its managedFields. They show that Karmada has not written
// its base, which in a member's copy means that a backup has been restored.
func AsCopy(configMap tree.Value) tree.Value { return configMap.Without("metadata", "managedFields") }
