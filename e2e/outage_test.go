//go:build e2e && unix

package e2e

import (
	"flag"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/internal/karmada"
)

var bystander = flag.Bool("bystander", false, "time a Deployment beside 30 changed ConfigMaps, while the server hangs and while a script loops")

// A crowd is ConfigMaps that Karmada asks the server about, and a Deployment that it does not.
type crowd struct {
	story
	configMaps []karmada.Ref
	web        karmada.Ref
	version    int
}

func beginCrowd(t *testing.T) *crowd {
	if !*bystander {
		t.Skip("it is a measurement; pass -bystander")
	}
	c := &crowd{story: beginAlone(t)}
	usual := serverFlags
	c.withoutServer(func() { serverFlags = nil })
	t.Cleanup(func() { c.withoutServer(func() { serverFlags = usual }) })
	c.propagate("v1", "ConfigMap", "", member1)
	c.propagate("apps/v1", "Deployment", "", member1)
	for i := range 30 {
		c.configMaps = append(c.configMaps, c.create(hub, `{apiVersion: v1, kind: ConfigMap, metadata: {name: app-%d}, data: {version: "0"}}`, i))
	}
	c.web = c.deployment(1)
	c.awaitConfigMaps()
	return c
}

func (c *crowd) awaitConfigMaps() {
	for _, ref := range c.configMaps {
		c.gets(member1, ref, data{"version": fmt.Sprint(c.version)})
	}
}

// delay changes the ConfigMaps and then the Deployment, and returns how long that takes to arrive.
func (c *crowd) delay() time.Duration {
	c.version++
	for _, ref := range c.configMaps {
		c.patch(hub, ref, `data: {version: "%d"}`, c.version)
	}
	start := time.Now()
	c.patch(hub, c.web, `metadata: {labels: {version: "%d"}}`, c.version)
	require.EventuallyWithT(c, func(collect *assert.CollectT) {
		assert.Equal(collect, fmt.Sprint(c.version), c.get(member1, c.web).Get("metadata", "labels", "version").Text())
	}, 3*time.Minute, 20*time.Millisecond)
	return time.Since(start).Round(time.Millisecond)
}

// healthyDelay is the median of three.
func (c *crowd) healthyDelay() time.Duration {
	var delays []time.Duration
	for range 3 {
		time.Sleep(quiet)
		delays = append(delays, c.delay())
		c.awaitConfigMaps()
	}
	time.Sleep(quiet)
	c.Logf("healthy: %s", delays)
	slices.Sort(delays)
	return delays[1]
}

func (c *crowd) report(what string, delay, healthy time.Duration) {
	c.Logf("%s: %s, which is %.1f times %s", what, delay, float64(delay)/float64(healthy), healthy)
}

func TestBystanderOfAHungServer(t *testing.T) {
	c := beginCrowd(t)
	healthy := c.healthyDelay()
	require.NoError(t, server.cmd.Process.Signal(syscall.SIGSTOP))
	c.report("hung, and never taken out of a Service", c.delay(), healthy)
	require.NoError(t, server.cmd.Process.Signal(syscall.SIGCONT))
	c.awaitConfigMaps()
}

func TestBystanderOfAnEndlessScript(t *testing.T) {
	c := beginCrowd(t)
	healthy := c.healthyDelay()
	c.script(`function Retain() while true do end end`)
	start := time.Now()
	c.report("as the script and the objects change", c.delay(), healthy)

	// From here on the ConfigMaps stay as they are, and Karmada retries them.
	last, withheld := c.configMaps[len(c.configMaps)-1], fmt.Sprint(c.version)
	c.configMaps = nil
	var delays []time.Duration
	for range 7 {
		time.Sleep(time.Second)
		delays = append(delays, c.delay())
	}
	t.Logf("until %s later: %s", time.Since(start).Round(time.Second), delays)
	assert.NotEqual(t, withheld, c.data(member1, last)["version"], "the script has stopped the ConfigMaps")
	slices.Sort(delays)
	c.report("while Karmada retries, the median", delays[len(delays)/2], healthy)
}
