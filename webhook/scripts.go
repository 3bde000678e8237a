package webhook

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/prometheus/client_golang/prometheus"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/internal/objectfile"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
	"holdfast.dev/holdfast/lua"
	"holdfast.dev/holdfast/webhook/internal/events"
)

// scripts is the set in force, and where it comes from.
type scripts struct {
	*lua.Set
	log   *slog.Logger
	loads *prometheus.CounterVec
	// following is asked whenever pending grows.
	following *chore
	// checking lets admission, which anyone can ask, run one script at a time.
	checking chan struct{}

	mutex sync.Mutex
	// sources are by origin. A ConfigMap takes precedence over a file of its name.
	sources [2][]lua.Source
	// pending are the loads whose objects have not been looked at again.
	pending []lua.Load
}

const (
	fromFiles = iota
	fromConfigMaps
)

func newScripts(s *server) *scripts {
	set := lua.NewSet(lua.Options{Timeout: s.ScriptTimeout, Memory: s.ScriptMemory, Logger: s.log})
	s.metrics.Gauge("broken_scripts", "Scripts whose newest version has a mistake.", func() float64 { return float64(set.Broken()) })
	loads := s.metrics.Counter("script_loads_total", "Versions of scripts that were loaded.", "result")
	loads.WithLabelValues("error")
	return &scripts{Set: set, log: s.log, loads: loads, following: newChore("follow the scripts"), checking: make(chan struct{}, 1)}
}

func (s *scripts) replace(ctx context.Context, origin int, sources []lua.Source) []lua.Load {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.sources[origin] = sources
	loads := s.Replace(ctx, slices.Concat(s.sources[:]...))
	for _, load := range loads {
		switch {
		case load.Err != nil:
			s.loads.WithLabelValues("error").Inc()
			s.log.Error(consequence(load), "script", load.Name, "error", load.Err)
		case load.Removed:
			s.log.Info("removed a script", "script", load.Name)
		default:
			s.loads.WithLabelValues("ok").Inc()
			s.log.Info("loaded a script", "script", load.Name)
		}
	}
	if len(loads) > 0 {
		const most = 4096 // Only a leader takes them, and a replica may never lead.
		s.pending = append(s.pending[max(len(s.pending)-most, 0):], loads...)
		s.following.ask()
	}
	return loads
}

func consequence(load lua.Load) string {
	if load.KeptEarlier {
		return "The last good version of the script stays in force"
	}
	return "Objects that name the script, or that the readable part of its match.yaml selects, fail until it is repaired"
}

// watchScriptsDir returns after the first load.
func (s *server) watchScriptsDir(ctx context.Context) error {
	if s.ScriptsDir == "" {
		return nil
	}
	last, err := objectfile.Scripts(s.ScriptsDir)
	if err != nil {
		return err
	}
	s.scripts.replace(ctx, fromFiles, last)
	s.background.Go(func() {
		newChore("read --scripts-dir").run(ctx, 300*time.Millisecond, s.log, func(ctx context.Context) error {
			sources, err := objectfile.Scripts(s.ScriptsDir)
			// Only what two readings agree on counts: a file that is being saved can be missing for a moment.
			if err == nil && slices.Equal(sources, last) {
				s.scripts.replace(ctx, fromFiles, sources)
			}
			last = sources
			return err
		})
	})
	return nil
}

// watchScripts returns after the first full load.
func (l *link) watchScripts(ctx, alive context.Context) error {
	informer, err := l.client.Informer(karmada.Query{Resource: karmada.ConfigMaps, Namespace: l.Namespace, LabelSelector: lua.Label})
	if err != nil {
		return err
	}
	loading := newChore("load scripts")
	if err := karmada.OnChange(informer, loading.ask); err != nil {
		return err
	}
	load := func(ctx context.Context) error {
		configMaps, err := karmada.Cached[tree.Value](informer)
		if err == nil {
			l.loadConfigMaps(ctx, configMaps)
		}
		return err
	}
	l.background.Go(func() { informer.RunWithContext(alive) })
	if err := awaitSync(ctx, "script ConfigMaps", informer.HasSynced); err != nil {
		return err
	}
	if err := load(alive); err != nil {
		return err
	}
	l.background.Go(func() { loading.run(alive, time.Minute, l.log, load) })
	return nil
}

func (l *link) loadConfigMaps(ctx context.Context, configMaps []tree.Value) {
	var sources []lua.Source
	stored := map[string]tree.Value{}
	for _, value := range configMaps {
		if configMap, err := interpreter.NewObject(value); err == nil && lua.IsScript(configMap) {
			sources, stored[configMap.Name()] = append(sources, lua.FromConfigMap(configMap)), value.Get("metadata")
		}
	}
	for _, load := range l.scripts.replace(ctx, fromConfigMaps, sources) {
		l.registering.ask() // At once, even if Karmada is still being asked about an earlier change.
		if metadata := stored[load.Name]; load.Err != nil && metadata.Exists() {
			l.events.Raise(events.Event{
				About: karmada.Template{
					APIVersion: "v1", Kind: "ConfigMap", Namespace: l.Namespace, Name: load.Name, UID: types.UID(metadata.Get("uid").Text()),
				},
				Warning: true, Reason: "ScriptBroken", Message: fmt.Sprintf("%s: %v", consequence(load), load.Err),
				Occasion: metadata.Get("resourceVersion").Text(),
			})
		}
	}
}

// followScripts has Karmada ask again about the objects whose scripts have changed.
func (l *link) followScripts(ctx context.Context) (err error) {
	s := l.scripts
	s.mutex.Lock()
	loads := s.pending
	s.pending = nil
	s.mutex.Unlock()
	if len(loads) == 0 {
		return nil
	}
	defer func() {
		if err != nil {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			s.pending = append(loads, s.pending...)
		}
	}()
	if err := l.register(ctx); err != nil {
		return err
	}
	time.Sleep(500 * time.Millisecond) // The other replicas load the scripts, and Karmada the registration.
	return l.keeper.Revisit(ctx, func(o interpreter.Object) bool {
		return slices.ContainsFunc(loads, func(load lua.Load) bool { return load.Affects(o) })
	})
}

// admitScript refuses a script ConfigMap with a mistake.
func (s *server) admitScript(ctx context.Context, request tree.Value) (response, error) {
	configMap, err := interpreter.NewObject(request.Get("object"))
	if err != nil {
		return response{}, badRequest("request.object: %v", err)
	}
	if label, set := configMap.Label(lua.Label); !set || strings.EqualFold(label, "false") {
		return allowed(), nil
	} else if !lua.IsScript(configMap) {
		return denied(&status{http.StatusUnprocessableEntity, fmt.Sprintf("%s: label %s: got %.80q, want true or false", configMap, lua.Label, label)}), nil
	}
	source := lua.FromConfigMap(configMap)
	if stored, err := interpreter.NewObject(request.Get("oldObject")); err == nil && lua.IsScript(stored) && lua.FromConfigMap(stored) == source {
		return allowed(), nil // A finalizer or a label need not wait for the repair.
	}
	select {
	case s.scripts.checking <- struct{}{}:
		defer func() { <-s.scripts.checking }()
	case <-time.After(2 * time.Second):
		return response{}, errors.New("too many scripts are being checked; try again")
	}
	if err := s.checkScript(ctx, source); err != nil {
		return denied(statusOf(err)), nil
	}
	return allowed(), nil
}

func (s *server) checkScript(ctx context.Context, source lua.Source) error {
	kinds, err := s.scripts.Check(ctx, source)
	if err != nil {
		return err
	}
	if err := s.checkKinds(kinds...); err != nil {
		return fmt.Errorf("script %s: match.yaml: %w", source.Name, err)
	}
	return nil
}
