// Package lastgood reads the copies that a server keeps on Karmada of each script's last good version.
package lastgood

import (
	"context"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
	"holdfast.dev/holdfast/lua"
)

// A Copy is one script as it last loaded, and the version of the ConfigMap that has it.
type Copy struct {
	lua.Source
	ResourceVersion string
}

// List returns the copies in a server's namespace.
func List(ctx context.Context, client *karmada.Client, namespace string) (copies []Copy, err error) {
	err = karmada.List(ctx, client, karmada.Query{Resource: karmada.ConfigMaps, Namespace: namespace, LabelSelector: karmada.LastGood}, func(item *tree.Value) error {
		configMap, err := interpreter.NewObject(karmada.AsConfigMap(*item))
		if err == nil {
			source := lua.FromConfigMap(configMap)
			source.Name, _ = configMap.Annotation(karmada.LastGood)
			copies = append(copies, Copy{source, configMap.Get("metadata", "resourceVersion").Text()})
		}
		return err
	})
	return copies, err
}
