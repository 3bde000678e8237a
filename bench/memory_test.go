package bench

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

	b.Run("idle-registered", func(b *testing.B) {
		p := startProgram(b, "--karmada-kubeconfig", kt.StartKarmada(b).Kubeconfig)
		time.Sleep(8 * time.Second)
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
