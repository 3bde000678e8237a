package karmadatest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/webhook"
)

// A Server is a running Holdfast, and Karmada's client for it.
type Server struct {
	webhook.Endpoint
	Client *http.Client
	Logs   *Buffer
	// Stop ends the server and returns what Run returned. The test's end calls it too.
	Stop func() error
}

// A Buffer can be read while another goroutine writes to it.
type Buffer struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(p)
}

func (b *Buffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.String()
}

// FreeAddress returns an address on loopback that nothing listens on.
func FreeAddress(t T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Trusting returns a client that trusts nothing but bundle.
func Trusting(bundle []byte) *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

// Start runs a server on free ports until the test ends.
func Start(t testing.TB, options webhook.Options) *Server {
	t.Helper()
	s, err := TryStart(t, options)
	require.NoError(t, err)
	return s
}

// TryStart is like Start, but returns the error of a server that does not get ready.
func TryStart(t testing.TB, options webhook.Options) (*Server, error) {
	t.Helper()
	s := &Server{Logs: new(Buffer)}
	options.Listen, options.OpsListen = cmp.Or(options.Listen, FreeAddress(t)), cmp.Or(options.OpsListen, "127.0.0.1:0")
	if options.Karmada != nil {
		options.URL = cmp.Or(options.URL, "https://"+options.Listen)
	}
	options.Logger = slog.New(slog.NewTextHandler(s.Logs, &slog.HandlerOptions{Level: slog.LevelDebug}))
	ready, done := make(chan webhook.Endpoint, 1), make(chan error, 1)
	options.OnReady = func(e webhook.Endpoint) { ready <- e }
	ctx, cancel := context.WithCancel(context.Background())
	go func() { done <- webhook.Run(ctx, options) }()
	select {
	case err := <-done:
		cancel()
		return nil, err
	case s.Endpoint = <-ready:
	}
	s.Client = Trusting(s.CABundle)
	s.Stop = sync.OnceValue(func() error {
		cancel()
		s.Client.CloseIdleConnections()
		return <-done
	})
	t.Cleanup(func() {
		require.NoError(t, s.Stop())
		if logs := s.Logs.String(); t.Failed() {
			t.Log(logs[max(len(logs)-4000, 0):])
		}
	})
	return s, nil
}

// An Answer is the response of either protocol.
type Answer struct {
	UID                 string
	Successful, Allowed bool
	Status              *struct {
		Code    int
		Message string
	}
	Patch     []byte
	PatchType *string
	RawStatus json.RawMessage
}

// Post sends a body, and checks what every answer must satisfy.
func (s *Server) Post(t T, route string, body []byte) Answer {
	t.Helper()
	response, err := s.Client.Post(s.URL+route+"?timeout=10s", "application/json", bytes.NewReader(body))
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode)
	var review struct{ Response Answer }
	require.NoError(t, json.NewDecoder(response.Body).Decode(&review))
	a := review.Response
	require.Equal(t, a.Patch != nil, a.PatchType != nil, "a patch and its type come together")
	if !a.Successful && !a.Allowed {
		require.NotEmpty(t, a.Status.Message)
		require.GreaterOrEqual(t, a.Status.Code, 400)
		require.Nil(t, a.Patch)
	}
	return a
}

// Apply returns object as the answer leaves it, or the refusal as an error.
func (a Answer) Apply(t T, object Object) (Object, error) {
	t.Helper()
	if !a.Successful && !a.Allowed {
		return nil, errors.New(a.Status.Message)
	}
	if a.Patch == nil {
		return object, nil
	}
	require.Equal(t, "JSONPatch", *a.PatchType)
	patch, err := jsonpatch.DecodePatch(a.Patch)
	require.NoError(t, err)
	text, err := patch.Apply(JSON(t, object))
	require.NoError(t, err, "the patch must apply as Karmada applies it")
	require.False(t, jsonpatch.Equal(text, JSON(t, object)), "a patch must change something")
	return decode(t, text), nil
}

// InterpretBody returns an interpreter request.
func InterpretBody(t T, operation string, object, observed Object) []byte {
	t.Helper()
	return fmt.Appendf(nil, `{"apiVersion":"config.karmada.io/v1alpha1","kind":"ResourceInterpreterContext",`+
		`"request":{"uid":"u","name":%q,"namespace":%q,"operation":%q,"object":%s,"observedObject":%s,"replicas":0}}`,
		object.GetName(), object.GetNamespace(), operation, orNull(t, object), orNull(t, observed))
}

// AdmitBody returns an admission request. A nil stored makes it a creation, a nil incoming a deletion.
func AdmitBody(t T, stored, incoming Object) []byte {
	t.Helper()
	operation, object := "UPDATE", cmp.Or(incoming, stored)
	if stored == nil {
		operation = "CREATE"
	} else if incoming == nil {
		operation = "DELETE"
	}
	return fmt.Appendf(nil, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview",`+
		`"request":{"uid":"u","kind":{"kind":%q},"name":%q,"namespace":%q,"operation":%q,"object":%s,"oldObject":%s}}`,
		object.GetKind(), object.GetName(), object.GetNamespace(), operation, orNull(t, incoming), orNull(t, stored))
}

func orNull(t T, object Object) []byte {
	if object == nil {
		return []byte("null")
	}
	return JSON(t, object)
}

// Retain asks as the execution controller does.
func (s *Server) Retain(t T, desired, observed Object) (Object, error) {
	t.Helper()
	answer := s.Post(t, "/interpret", InterpretBody(t, "Retain", desired, observed))
	require.Equal(t, "u", answer.UID)
	return answer.Apply(t, desired)
}

// Admit asks as the API server does: a second time, after Karmada's own webhook, and then nothing
// may change.
func (s *Server) Admit(t T, stored, incoming Object) (Object, error) {
	t.Helper()
	work, err := s.Post(t, "/admit", AdmitBody(t, stored, incoming)).Apply(t, incoming)
	if work == nil {
		return nil, err
	}
	require.Equal(t, withManifest(t, work, Manifest(t, work)), work, "what admission adds must be in Karmada's lists")
	again := s.Post(t, "/admit", AdmitBody(t, stored, work))
	require.True(t, again.Allowed)
	require.Empty(t, string(again.Patch), "admitting the output again must change nothing")
	return work, nil
}

// Get returns the status code and body of a route on the operations port.
func (s *Server) Get(t T, route string) (int, string) {
	t.Helper()
	response, err := s.Client.Get(s.OpsURL + route)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(body)
}
