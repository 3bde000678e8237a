//go:build e2e

package e2e

import (
	"flag"
	"fmt"
	"strconv"
	"testing"
	"time"

	"holdfast.dev/holdfast/internal/karmada"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

var rollout = flag.Int("rollout", 0, "time a change to so many opted-in ConfigMaps, with Holdfast and without")

func TestRollout(t *testing.T) {
	if *rollout == 0 {
		t.Skip("it is a measurement; pass -rollout")
	}
	s := beginAlone(t)
	s.propagate("v1", "ConfigMap", "", member1, member2)
	// change returns how long it takes until every copy has the version.
	change := func(version int) time.Duration {
		start := time.Now()
		var writers errgroup.Group
		writers.SetLimit(4)
		for i := range *rollout {
			writers.Go(func() error {
				if version == 0 {
					s.create(hub, `{apiVersion: v1, kind: ConfigMap, metadata: {name: app-%d, %s}, data: {version: "0", level: info}}`, i, retained)
					return nil
				}
				ref := karmada.Ref{Resource: karmada.ConfigMaps, Namespace: s.namespace, Name: fmt.Sprint("app-", i)}
				_, err := hub.Patch(s.Context(), ref, s.parse(`data: {version: "%d"}`, version))
				return err
			})
		}
		require.NoError(t, writers.Wait())
		for _, member := range []cluster{member1, member2} {
			require.EventuallyWithT(t, func(c *assert.CollectT) {
				arrived := 0
				for _, object := range s.configMaps(member) {
					if dataOf(object)["version"] == fmt.Sprint(version) {
						arrived++
					}
				}
				assert.Equal(c, *rollout, arrived)
			}, 10*time.Minute, time.Second)
		}
		took := time.Since(start)
		s.awaitQuiet()
		return took
	}
	change(0)
	with := change(1)
	require.NoError(t, tearDown())
	defer func() { require.NoError(t, server.start()) }()
	s.awaitQuiet()
	without := change(2)
	t.Logf("%d ConfigMaps: %.1f s with Holdfast, %.1f s without, a ratio of %.2f", *rollout, with.Seconds(), without.Seconds(), float64(with)/float64(without))
}

// awaitQuiet waits until Karmada has stopped writing Works and bindings, their statuses too.
func (s story) awaitQuiet() {
	latest := func() (versions int) {
		for _, query := range []karmada.Query{{Resource: karmada.Works}, {Resource: karmada.Bindings, Namespace: s.namespace}} {
			query.MetadataOnly = true
			for _, object := range s.objects(hub, query) {
				version, _ := strconv.Atoi(object.Get("metadata", "resourceVersion").Text())
				versions += version
			}
		}
		return versions
	}
	for before, now := -1, latest(); before != now; before, now = now, latest() {
		time.Sleep(2 * time.Second)
	}
}
