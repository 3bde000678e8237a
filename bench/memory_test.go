package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kt "holdfast.dev/holdfast/internal/karmadatest"
)

func BenchmarkMemory(b *testing.B) {
	report := func(b *testing.B, mebibytes float64) {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(mebibytes, "MiB")
	}
	b.Run("idle-alone", func(b *testing.B) {
		p := startProgram(b)
		time.Sleep(2 * time.Second)
		report(b, p.mebibytes(b, "VmRSS"))
	})

	for _, works := range []int{0, 1000, 10000} {
		b.Run(fmt.Sprint("beside-", works, "-Works"), func(b *testing.B) {
			api := kt.StartKarmada(b)
			var group errgroup.Group
			group.SetLimit(8)
			for i := range works {
				group.Go(func() error {
					template := kt.YAML(b, `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: app-%d}, data: {file: %q}}`, i, file("app", 2<<10))
					return api.Client.Create(b.Context(), kt.Work(b, template, "member1", nil))
				})
			}
			require.NoError(b, group.Wait())
			start := time.Now()
			p := startProgram(b, "--karmada-kubeconfig", api.Kubeconfig)
			b.ReportMetric(time.Since(start).Seconds(), "s-to-ready")
			time.Sleep(8 * time.Second) // The leader reads every Work once.
			b.ReportMetric(p.mebibytes(b, "VmHWM"), "peak-MiB")
			report(b, p.mebibytes(b, "VmRSS"))
		})
	}

	b.Run("beside-10000-edited-copies", func(b *testing.B) {
		const copies = 10000
		api := kt.StartKarmada(b)
		edited := make([]kt.Object, copies)
		each := func(do func(i int) error) {
			var group errgroup.Group
			group.SetLimit(8)
			for i := range copies {
				group.Go(func() error { return do(i) })
			}
			require.NoError(b, group.Wait())
		}
		alone := startProgram(b)
		each(func(i int) error {
			template := kt.YAML(b, `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: app-%d, annotations: {holdfast.dev/retain: "true"}},
				data: {file: %q, level: info}}`, i, file("app", 2<<10))
			work, err := alone.Admit(b, nil, kt.Work(b, template, "member1", nil))
			require.NoError(b, err)
			edited[i] = kt.Merged(b, kt.Manifest(b, work), `data: {level: debug}`)
			return api.Client.Create(b.Context(), work)
		})
		p := startProgram(b, "--karmada-kubeconfig", api.Kubeconfig)
		route := api.InterpretRoute(b)
		each(func(i int) error {
			require.True(b, p.Post(b, route, kt.InterpretBody(b, "InterpretStatus", edited[i], nil)).Successful)
			return nil
		})
		require.Eventually(b, func() bool {
			_, metrics := p.Get(b, "/metrics")
			return strings.Contains(metrics, "\nholdfast_unsaved_edits 0\n")
		}, 5*time.Minute, time.Second)
		var records metav1.PartialObjectMetadataList
		records.APIVersion, records.Kind = "holdfast.dev/v1alpha1", "MemberEditList"
		require.NoError(b, api.Client.List(b.Context(), &records))
		require.Len(b, records.Items, copies)
		b.ReportMetric(p.mebibytes(b, "VmHWM"), "peak-MiB")
		report(b, p.mebibytes(b, "VmRSS"))
	})

	b.Run("64-requests-of-1MiB", func(b *testing.B) {
		p := startProgram(b)
		s := newScene(b, p.Server, retained, files(1024))
		wrk(b, p.URL+"/interpret", s.set(s.Copy, files(1)).retain(), 64)
		p.requireNoRefusal(b)
		report(b, p.mebibytes(b, "VmHWM"))
	})

	b.Run("64-requests-of-the-densest-JSON", func(b *testing.B) {
		p := startProgram(b)
		wrk(b, p.URL+"/interpret", []byte(`{"request":{`+strings.Repeat(`"":0,`, 500_000)+`"a":0}}`), 64)
		report(b, p.mebibytes(b, "VmHWM"))
	})

	b.Run("16-runaway-scripts", func(b *testing.B) {
		scripts := b.TempDir()
		for name, body := range map[string]string{
			"strings": `local s = "x" while true do s = s .. s end`, "table": `local t = {} while true do t[#t + 1] = #t end`,
			"tables": `local t while true do t = {t} end`, "index": `local t = {} while true do t = {t} t[2e6] = 1 end`,
		} {
			require.NoError(b, os.WriteFile(filepath.Join(scripts, name+".lua"), []byte("function Retain() "+body+" end"), 0o600))
		}
		p, start := startProgram(b, "--scripts-dir", scripts), time.Now()
		var group sync.WaitGroup
		for _, name := range slices.Repeat([]string{"strings", "table", "tables", "index"}, 4) {
			group.Go(func() {
				object := kt.YAML(b, `{apiVersion: v1, kind: ConfigMap, metadata: {name: app, annotations: {holdfast.dev/script: %s}}}`, name)
				_, err := p.Retain(b, object, object)
				assert.ErrorContains(b, err, "script "+name)
			})
		}
		group.Wait()
		b.ReportMetric(time.Since(start).Seconds(), "s-to-fail")
		report(b, p.mebibytes(b, "VmHWM"))
	})
}
