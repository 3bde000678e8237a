package karmadatest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"slices"

	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/internal/karmada"
)

// Plant writes custom resources straight into etcd, many times quicker than the API server stores them.
// Nothing checks or completes their JSON, and the API server's caches follow a little later.
func (a *APIServer) Plant(t T, objects map[karmada.Ref][]byte) {
	t.Helper()
	type operation struct {
		Put struct {
			Key   []byte `json:"key"`
			Value []byte `json:"value"`
		} `json:"requestPut"`
	}
	var puts []operation
	for ref, text := range objects {
		var o operation
		o.Put.Key, o.Put.Value = []byte(path.Join("/registry", ref.Resource.Group, ref.Resource.Resource, ref.Namespace, ref.Name)), text
		puts = append(puts, o)
	}
	const mostInTransaction = 128
	for some := range slices.Chunk(puts, mostInTransaction) {
		body, err := json.Marshal(map[string][]operation{"success": some})
		require.NoError(t, err)
		response, err := http.Post(a.environment.ControlPlane.Etcd.URL.JoinPath("v3", "kv", "txn").String(), "application/json", bytes.NewReader(body))
		require.NoError(t, err)
		answer, err := io.ReadAll(response.Body)
		response.Body.Close()
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, response.StatusCode, "%s", answer)
	}
}
