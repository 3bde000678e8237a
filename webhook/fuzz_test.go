package webhook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/interpreter/tree"
)

// FuzzRequests sends each body as it is, and again decoded and respelled, so that no shortcut on equal
// text applies between its objects. Both must get the same answer, and no fault of the server's.
func FuzzRequests(f *testing.F) {
	paths, err := filepath.Glob("../testdata/traffic/*.json")
	require.NoError(f, err)
	for _, path := range append(paths, "../deploy/examples/retain-request.json") {
		body, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(bytes.ReplaceAll(body, []byte("x/"), []byte("holdfast.dev/")))
	}
	s, err := newServer(Options{Logger: slog.New(slog.DiscardHandler), AllowMemberOptIn: true})
	require.NoError(f, err)
	routes := s.routes()

	// ask returns the object as the answer leaves it, or nothing for a refusal.
	ask := func(t *testing.T, route string, body []byte) tree.Value {
		request, recorder := httptest.NewRequest(http.MethodPost, route, bytes.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Content-Type", "application/json")
		routes.ServeHTTP(recorder, request)
		var review struct{ Response response }
		require.NoError(t, json.Unmarshal(recorder.Body.Bytes(), &review))
		if answer := review.Response; answer.Status != nil {
			require.NotEqual(t, http.StatusInternalServerError, answer.Status.Code, answer.Status.Message)
			require.NotContains(t, answer.Status.Message, "panicked")
			require.Nil(t, answer.Patch)
			return tree.Value{}
		}
		parsed, err := tree.Parse(bytes.TrimPrefix(body, []byte("\ufeff")))
		require.NoError(t, err)
		object := respelled(parsed.Get("request", "object"), false)
		if review.Response.Patch != nil {
			patch, err := jsonpatch.DecodePatch(review.Response.Patch)
			require.NoError(t, err)
			object, err = patch.Apply(object)
			require.NoError(t, err, "%s", review.Response.Patch)
		}
		result, err := tree.Parse(fmt.Appendf(nil, `[%s, %s]`, object, must(json.Marshal(review.Response.RawStatus))))
		require.NoError(t, err)
		return result
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		route := "/interpret"
		if bytes.Contains(body, []byte("AdmissionReview")) {
			route = "/admit"
		}
		fast := ask(t, route, body)
		review, err := tree.Parse(body)
		if err != nil || !review.Get("request", "object").Exists() {
			return
		}
		object, err := tree.Parse(respelled(review.Get("request", "object"), true))
		require.NoError(t, err)
		slow := ask(t, route, review.With(object, "request", "object").AppendJSON(nil))
		require.True(t, fast.Equal(slow), "%s\n%s", fast.AppendJSON(nil), slow.AppendJSON(nil))
	})
}

// respelled returns v as encoding/json writes it or, if oddly, indented and with each e in a string escaped.
func respelled(v tree.Value, oddly bool) []byte {
	decoder := json.NewDecoder(bytes.NewReader(v.AppendJSON(nil)))
	decoder.UseNumber()
	var decoded any
	must(0, decoder.Decode(&decoded))
	if !oddly {
		return must(json.Marshal(decoded))
	}
	return jsonString.ReplaceAllFunc(must(json.MarshalIndent(decoded, "", " ")), func(text []byte) []byte {
		return letterOrEscape.ReplaceAllFunc(text, func(match []byte) []byte {
			if len(match) == 1 {
				return []byte(`\u0065`)
			}
			return match
		})
	})
}

var jsonString, letterOrEscape = regexp.MustCompile(`"(\\.|[^"\\])*"`), regexp.MustCompile(`\\u....|\\.|e`)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
