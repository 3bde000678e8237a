package karmada_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"holdfast.dev/holdfast/internal/karmada"
)

// pagedClient talks to an API server that cannot stream a list. It has the objects a and b on two pages,
// and has forgotten the version of the first by the second if forgets is set.
func pagedClient(t *testing.T, forgets bool) *karmada.Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		page := func(name, next string) {
			fmt.Fprintf(w, `{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadataList",
				"metadata": {"resourceVersion": "7", "continue": %q}, "items": [{"metadata": {"name": %q, "uid": "u"}}]}`, next, name)
		}
		switch query := r.URL.Query(); {
		case query.Has("sendInitialEvents"):
			w.WriteHeader(http.StatusUnprocessableEntity)
		case query.Has("watch"):
			<-r.Context().Done()
		case query.Get("continue") == "":
			assert.Empty(t, query.Get("resourceVersion"), "at a version, the API server ignores the limit")
			page("a", "second")
		case query.Get("continue") == "second" && forgets:
			w.WriteHeader(http.StatusGone)
			fmt.Fprint(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410, "metadata": {"continue": "newer"}}`)
		default:
			page("b", "")
		}
	}))
	t.Cleanup(server.Close)
	client, err := karmada.NewClient(&rest.Config{Host: server.URL})
	require.NoError(t, err)
	return client
}

func TestAListGoesOnAfterItsVersionHasExpired(t *testing.T) {
	var names []string
	require.NoError(t, karmada.List(t.Context(), pagedClient(t, true), karmada.Query{Resource: karmada.Works}, func(o *metav1.PartialObjectMetadata) error {
		names = append(names, o.Name)
		return nil
	}))
	assert.Equal(t, []string{"a", "b"}, names)
}

func TestAReducedInformerListsInPages(t *testing.T) {
	informer, err := karmada.ReducedInformer(pagedClient(t, false), karmada.Query{Resource: karmada.Works}, func(meta *metav1.ObjectMeta) *metav1.ObjectMeta {
		return &metav1.ObjectMeta{Name: meta.Name}
	})
	require.NoError(t, err)
	go informer.RunWithContext(t.Context())
	require.True(t, cache.WaitForCacheSync(t.Context().Done(), informer.HasSynced))
	assert.ElementsMatch(t, []*metav1.ObjectMeta{{Name: "a"}, {Name: "b"}}, informer.GetStore().List())
}
