//go:build e2e

package e2e

import (
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter/tree"
)

func refOfWork(work tree.Value) karmada.Ref {
	return karmada.Ref{Resource: karmada.Works, Namespace: work.Get("metadata", "namespace").Text(), Name: work.Get("metadata", "name").Text()}
}

// karmadactl unregister deletes each Work of a cluster by name, and gives up at the first refusal.
func TestUnregisteringDeletesHeldWorks(t *testing.T) {
	s := begin(t)
	web, needed, _ := s.deployed(member2)
	policy := s.propagate("v1", "Secret", "", member1, member2)
	leaving := s.create(hub, `{apiVersion: v1, kind: Secret, metadata: {name: leaving}}`)
	s.gets(member1, leaving, data{})
	s.gets(member2, leaving, data{})
	s.exits(0, "pause deploy/web secret/leaving")
	s.patch(hub, policy, `spec: {%s}`, placement(member1))
	s.sees("RemovalHeld", member2.name)
	time.Sleep(11 * time.Second) // Until then, the deletion of a Work whose removal is held counts as Karmada's own.

	for _, work := range []tree.Value{s.work(member2, needed), s.work(member2, leaving), s.work(member2, web)} {
		s.delete(hub, refOfWork(work))
		s.eventually(func(c *assert.CollectT) {
			assert.NotEqual(c, work.Get("metadata", "uid").Text(), s.get(hub, refOfWork(work)).Get("metadata", "uid").Text())
		})
	}
	s.keeps(member1, leaving, data{})
}

// requests returns how many the API server has counted for resources and verbs, each a regular expression.
func (s story) requests(resources, verbs string) (total float64) {
	line := regexp.MustCompile(`(?m)^apiserver_request_total\{.*,resource="(?:` + resources + `)".*,verb="(?:` + verbs + `)".*\} (\S+)$`)
	for _, match := range line.FindAllStringSubmatch(s.kubectl("get --raw /metrics"), -1) {
		count, err := strconv.ParseFloat(match[1], 64)
		require.NoError(s, err)
		total += count
	}
	require.Positive(s, total, "the API server's metrics count no such request")
	return total
}

func TestADeletionFarFromAPauseCostsNoRequest(t *testing.T) {
	s := beginAlone(t)
	const count = 30
	policy := s.propagate("v1", "ConfigMap", "", member1, member2)
	var refs []karmada.Ref
	for i := range count {
		refs = append(refs, s.create(hub, `{apiVersion: v1, kind: ConfigMap, metadata: {name: app-%d, %s}}`, i, retained))
	}
	for _, ref := range refs {
		s.gets(member1, ref, data{})
	}
	s.awaitQuiet()

	// Karmada itself reads these from its caches.
	reads := func() float64 { return s.requests("works|resourcebindings|pauses|clusterpauses", "GET|LIST") }
	before := reads()
	s.patch(hub, policy, `spec: {%s}`, placement(member2))
	for _, ref := range refs {
		s.gets(member1, ref, nil)
	}
	assert.Zero(t, reads()-before, "reads for %d deletions", count)
}
