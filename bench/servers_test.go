package bench

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"

	kt "holdfast.dev/holdfast/internal/karmadatest"
	"holdfast.dev/holdfast/webhook"
)

var memoryCap = flag.Int("memory.cap", 0, "MiB of writable memory, resident or not, beyond which Linux gives the server no more")

// A program is bin/holdfast, serving.
type program struct {
	*kt.Server
	pid int
	dir string
}

func startProgram(b *testing.B, flags ...string) program {
	dir, listen, ops := b.TempDir(), kt.FreeAddress(b), kt.FreeAddress(b)
	script := `function Retain(desired, observed) desired.data.level = observed.data.level return desired end`
	require.NoError(b, os.WriteFile(filepath.Join(dir, "keep.lua"), []byte(script), 0o600))
	cmd := exec.CommandContext(b.Context(), kt.Path("bin", "holdfast"), append([]string{
		"serve", "--listen", listen, "--ops-listen", ops, "--url", "https://" + listen, "--cert-dir", dir, "--scripts-dir", dir,
	}, flags...)...)
	require.NoError(b, cmd.Start())
	b.Cleanup(func() { _ = cmd.Wait() }) // The end of the context has killed it.
	if *memoryCap > 0 {
		output, err := exec.Command("prlimit", "--pid", strconv.Itoa(cmd.Process.Pid), fmt.Sprint("--data=", *memoryCap<<20)).CombinedOutput()
		require.NoError(b, err, "%s", output)
	}
	server := &kt.Server{Endpoint: webhook.Endpoint{URL: "https://" + listen, OpsURL: "http://" + ops}, Client: http.DefaultClient}
	require.EventuallyWithT(b, func(c *assert.CollectT) {
		code, _ := server.Get(c, "/readyz")
		assert.Equal(c, http.StatusOK, code)
	}, 5*time.Minute, 50*time.Millisecond)
	bundle, err := os.ReadFile(filepath.Join(dir, "ca.crt"))
	require.NoError(b, err)
	server.Client = kt.Trusting(bundle)
	return program{server, cmd.Process.Pid, dir}
}

// startMeter returns a meter in front of an API server, and the path of a kubeconfig that leads through it.
func startMeter(b *testing.B, api *kt.APIServer) (*kt.Meter, string) {
	meter, kubeconfig := kt.StartMeter(b, api.Config), filepath.Join(b.TempDir(), "kubeconfig")
	require.NoError(b, os.WriteFile(kubeconfig, kt.JSON(b, kt.YAML(b, `{apiVersion: v1, kind: Config, current-context: meter,
		clusters: [{name: meter, cluster: {server: %q}}], contexts: [{name: meter, context: {cluster: meter}}]}`, meter.URL)), 0o600))
	return meter, kubeconfig
}

// mebibytes reads VmRSS, or its peak VmHWM, from Linux.
func (p program) mebibytes(b *testing.B, field string) float64 {
	status, err := os.ReadFile(filepath.Join("/proc", strconv.Itoa(p.pid), "status"))
	require.NoError(b, err)
	kibibytes, err := strconv.Atoi(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]))
	require.NoError(b, err)
	return float64(kibibytes) / 1024
}

// beside serves a handler with the program's certificate, and returns its URL.
func (p program) beside(b *testing.B, handler http.HandlerFunc) string {
	certificate, err := tls.LoadX509KeyPair(filepath.Join(p.dir, "tls.crt"), filepath.Join(p.dir, "tls.key"))
	require.NoError(b, err)
	server := httptest.NewUnstartedServer(handler)
	server.TLS, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, log.New(io.Discard, "", 0)
	server.StartTLS()
	b.Cleanup(server.Close)
	return server.URL
}

// floor reads the body, keeps none of it, and writes a fixed answer.
func floor(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"apiVersion":"config.karmada.io/v1alpha1","kind":"ResourceInterpreterContext","response":{"uid":"u","successful":true}}`)
}

// baseline is a Retain written the usual way.
func baseline(w http.ResponseWriter, r *http.Request) {
	var review struct {
		Request struct {
			UID                    string
			Object, ObservedObject json.RawMessage
		}
	}
	var desired, observed corev1.ConfigMap
	decodeErr := errors.Join(json.NewDecoder(r.Body).Decode(&review),
		json.Unmarshal(review.Request.Object, &desired), json.Unmarshal(review.Request.ObservedObject, &observed))
	desired.Data = observed.Data
	retained, encodeErr := json.Marshal(desired)
	operations, diffErr := jsonpatch.CreatePatch(review.Request.Object, retained)
	patch, patchErr := json.Marshal(operations)
	if err := errors.Join(decodeErr, encodeErr, diffErr, patchErr); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"response":{"uid":%q,"successful":true,"patchType":"JSONPatch","patch":%q}}`, review.Request.UID, base64.StdEncoding.EncodeToString(patch))
}
