package webhook

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/internal/objectfile"
	"holdfast.dev/holdfast/lua"
	"holdfast.dev/holdfast/webhook/internal/defaults"
)

// rights are those without which the server cannot work. Reading templates is not among them,
// because the kinds are the user's choice.
func (l *link) rights() []karmada.Right {
	right := func(ref karmada.Ref, verbs string) karmada.Right {
		return karmada.Right{Ref: ref, Verbs: strings.Fields(verbs)}
	}
	rights := []karmada.Right{
		right(karmada.Ref{Resource: karmada.Works}, "get list watch patch"),
		right(karmada.Ref{Resource: karmada.Bindings}, "get list patch"),
		right(karmada.Ref{Resource: karmada.ClusterBindings}, "get list patch"),
		right(karmada.Ref{Resource: karmada.Events}, "create"),
		right(karmada.Ref{Resource: karmada.ConfigMaps, Namespace: l.Namespace}, "get list watch create update"),
		right(karmada.Ref{Resource: karmada.Leases, Namespace: l.Namespace, Name: karmada.Name}, "get create update"),
	}
	for _, resource := range karmada.Configurations {
		rights = append(rights, right(karmada.Ref{Resource: resource, Name: karmada.Name}, "get list watch create update"))
	}
	if l.CertDir == "" {
		rights = append(rights, right(karmada.Ref{Resource: karmada.Secrets, Namespace: l.Namespace, Name: karmada.CASecret}, "get list watch create update"))
	}
	return rights
}

func (l *link) installationRef() karmada.Ref {
	return karmada.Ref{Resource: karmada.ConfigMaps, Namespace: l.Namespace, Name: karmada.Installation}
}

// keyDefaults lists the default scripts that have been delivered, so that a deleted one stays deleted.
const keyDefaults = "default-scripts"

// install makes the installation's ConfigMap if need be, and delivers the default scripts.
func (l *link) install(ctx context.Context) error {
	sources, err := l.defaultScripts(ctx)
	if err != nil {
		return fmt.Errorf("--default-scripts-dir: %w", err)
	}
	ref := l.installationRef()
	return karmada.RetryRace(func() error {
		record, err := karmada.Find[corev1.ConfigMap](ctx, l.client, ref)
		if err != nil {
			return err
		}
		if record == nil {
			// A first install stops at a mistake. Later, that would also keep Pods that worked from restarting.
			if i := slices.IndexFunc(sources, func(s lua.Source) bool { return s.Mistake != "" }); i >= 0 {
				return fmt.Errorf("--default-scripts-dir: %s", sources[i].Mistake)
			}
			record = &corev1.ConfigMap{ObjectMeta: karmada.OwnMeta(ref.Namespace, ref.Name)}
			record.Annotations = map[string]string{karmada.AnnotationFormat: "1"}
			if err := karmada.Create(ctx, l.client, ref, record); err != nil {
				return err
			}
		}
		l.installation = record.UID
		delivered := strings.Fields(record.Data[keyDefaults])
		if l.DefaultScriptsDir != "" {
			if delivered, err = defaults.Deliver(ctx, l.client, l.Namespace, sources, delivered, l.log); err != nil {
				return err
			}
		}
		record.Data = map[string]string{
			keyDefaults: strings.Join(delivered, "\n"), karmada.KeyOtherHooks: strconv.FormatBool(l.ScriptsDir != "" || len(l.Hooks) > 0),
		}
		return karmada.Update(ctx, l.client, ref, record)
	})
}

// defaultScripts sets the Mistake of each script that admission would refuse.
func (l *link) defaultScripts(ctx context.Context) ([]lua.Source, error) {
	if l.DefaultScriptsDir == "" {
		return nil, nil
	}
	sources, err := objectfile.Scripts(l.DefaultScriptsDir)
	for i := range sources {
		if mistake := l.checkScript(ctx, sources[i]); mistake != nil {
			sources[i].Mistake = mistake.Error()
		}
	}
	return sources, err
}

// isInstalled asks the API server, not a cache: a stale yes would undo an uninstall.
func (l *link) isInstalled(ctx context.Context) (bool, error) {
	record, err := karmada.Find[metav1.PartialObjectMetadata](ctx, l.client, l.installationRef())
	return record != nil && record.UID == l.installation, err
}

// untilUninstalled returns a context that also ends when the installation's ConfigMap goes.
func (l *link) untilUninstalled(ctx context.Context) (context.Context, error) {
	ctx, retire := context.WithCancel(ctx)
	checking := newChore("check the installation")
	l.background.Go(func() {
		defer retire()
		checking.run(ctx, time.Minute, l.log, func(ctx context.Context) error {
			installed, err := l.isInstalled(ctx)
			if err == nil && !installed {
				l.log.Warn("Holdfast has been uninstalled; this server still answers, but registers nothing until it is restarted")
				retire()
			}
			return err
		})
	})
	return ctx, l.client.Watch(ctx, karmada.Query{Resource: karmada.ConfigMaps, Namespace: l.Namespace, Name: karmada.Installation}, checking.ask)
}
