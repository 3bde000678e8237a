package karmada

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// A Client reads and writes plain JSON, so that callers decode only the fields that they declare.
// Its errors name the object, and can be tested with k8s.io/apimachinery/pkg/api/errors.
type Client struct {
	config *rest.Config
	http   *http.Client
	rest   *rest.RESTClient
	mapper meta.RESTMapper
	// prefix leads to a member's API.
	prefix string
}

// NewClient makes no request.
func NewClient(config *rest.Config) (*Client, error) {
	c := &Client{config: config}
	var err error
	if c.http, err = rest.HTTPClientFor(config); err != nil {
		return nil, err
	}
	plain := dynamic.ConfigFor(config)
	plain.ContentType, plain.AcceptContentTypes = "application/json", "application/json"
	if c.rest, err = rest.UnversionedRESTClientForConfigAndClient(plain, c.http); err != nil {
		return nil, err
	}
	c.mapper, err = apiutil.NewDynamicRESTMapper(config, c.http)
	return c, err
}

func (r Ref) path() string {
	p := path.Join("/apis", r.Resource.Group, r.Resource.Version)
	if r.Resource.Group == "" {
		p = path.Join("/api", r.Resource.Version)
	}
	return p
}

// request leaves the namespace and name to client-go, which refuses those that are no path segment.
func (c *Client) request(verb string, ref Ref) *rest.Request {
	request := c.rest.Verb(verb).AbsPath(c.prefix, ref.path()).
		NamespaceIfScoped(ref.Namespace, ref.Namespace != "").Resource(ref.Resource.Resource)
	if ref.Name != "" {
		request = request.Name(ref.Name)
	}
	return request
}

// do decodes the answer into result, unless that is nil.
func do[T any](ctx context.Context, request *rest.Request, action string, ref Ref, result *T) error {
	response := request.Do(ctx)
	err := response.Error()
	if err == nil && result != nil {
		body, _ := response.Raw()
		err = json.Unmarshal(body, result)
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", action, ref, err)
	}
	return nil
}

// Get reads one object.
func Get[T any](ctx context.Context, c *Client, ref Ref) (*T, error) {
	object := new(T)
	if err := do(ctx, c.request(http.MethodGet, ref), "get", ref, object); err != nil {
		return nil, err
	}
	return object, nil
}

// Find is like Get, but returns nil for an object that does not exist.
func Find[T any](ctx context.Context, c *Client, ref Ref) (*T, error) {
	object, err := Get[T](ctx, c, ref)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// Create stores object, and replaces it with what was stored.
func Create[T any](ctx context.Context, c *Client, ref Ref, object *T) error {
	return write(ctx, c.request(http.MethodPost, Ref{Resource: ref.Resource, Namespace: ref.Namespace}), "create", ref, object)
}

// Update stores object, and replaces it with what was stored.
func Update[T any](ctx context.Context, c *Client, ref Ref, object *T) error {
	return write(ctx, c.request(http.MethodPut, ref), "update", ref, object)
}

func write[T any](ctx context.Context, request *rest.Request, action string, ref Ref, object *T) error {
	body, err := json.Marshal(object)
	if err != nil {
		return fmt.Errorf("%s %s: %w", action, ref, err)
	}
	var stored T
	if err := do(ctx, request.SetHeader("Content-Type", "application/json").Body(body), action, ref, &stored); err != nil {
		return err
	}
	*object = stored
	return nil
}

// RetryRace calls attempt again, a few times, while it fails because another writer came first.
func RetryRace(attempt func() error) error {
	lost := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultBackoff, lost, attempt)
}

// Patch applies a JSON merge patch, and returns what was stored.
func (c *Client) Patch(ctx context.Context, ref Ref, patch tree.Value) (tree.Value, error) {
	var stored tree.Value
	request := c.request(http.MethodPatch, ref).SetHeader("Content-Type", string(types.MergePatchType))
	err := do(ctx, request.Body(patch.AppendJSON(nil)), "patch", ref, &stored)
	return stored, err
}

// Delete removes an object. One that is gone already is no error.
func (c *Client) Delete(ctx context.Context, ref Ref) error { return c.DeleteVersion(ctx, ref, "") }

// DeleteVersion is like Delete, but fails with a conflict if the object has changed since that version.
func (c *Client) DeleteVersion(ctx context.Context, ref Ref, resourceVersion string) error {
	request := c.request(http.MethodDelete, ref)
	if resourceVersion != "" {
		options := tree.Value{}.With(tree.NewString(resourceVersion), "preconditions", "resourceVersion")
		request.SetHeader("Content-Type", "application/json").Body(options.AppendJSON(nil))
	}
	err := do[struct{}](ctx, request, "delete", ref, nil)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// A Query selects from a collection.
type Query struct {
	Resource      schema.GroupVersionResource
	Namespace     string
	Name          string
	LabelSelector string
	// MetadataOnly leaves out all else, the apiVersion and kind too.
	MetadataOnly bool
	// PageSize is 500 unless set.
	PageSize int
}

// List calls visit for each object, and holds one page in memory at a time.
func List[T any](ctx context.Context, c *Client, q Query, visit func(*T) error) error {
	ref := Ref{Resource: q.Resource, Namespace: q.Namespace}
	if q.PageSize == 0 {
		q.PageSize = 500
	}
	for next := ""; ; {
		var page struct {
			Metadata metav1.ListMeta `json:"metadata"`
			Items    []T             `json:"items"`
		}
		request := c.request(http.MethodGet, ref).Param("limit", strconv.Itoa(q.PageSize)).Param("continue", next).
			Param("labelSelector", q.LabelSelector).Param("fieldSelector", q.fieldSelector())
		if q.MetadataOnly {
			request.SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
		}
		if err := do(ctx, request, "list", ref, &page); err != nil {
			return err
		}
		for i := range page.Items {
			if err := visit(&page.Items[i]); err != nil {
				return err
			}
		}
		if next = page.Metadata.Continue; next == "" {
			return nil
		}
	}
}

// RefOf returns where a template is stored.
func (c *Client) RefOf(t Template) (Ref, error) {
	kind := schema.FromAPIVersionAndKind(t.APIVersion, t.Kind)
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return Ref{}, fmt.Errorf("%s: %w", t, err)
	}
	return Ref{mapping.Resource, t.Namespace, t.Name}, nil
}

// LiveTemplate reads a template. It returns nil if that is missing, terminating or made anew.
func (c *Client) LiveTemplate(ctx context.Context, t Template) (*interpreter.Object, error) {
	ref, err := c.RefOf(t)
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	root, err := Find[tree.Value](ctx, c, ref)
	if root == nil {
		return nil, err
	}
	uid := types.UID(root.Get("metadata", "uid").Text())
	if root.Get("metadata", "deletionTimestamp").Text() != "" || t.UID != "" && t.UID != uid {
		return nil, nil
	}
	object, err := interpreter.NewObject(*root)
	if err != nil {
		return nil, err
	}
	return &object, nil
}

// Member returns a client for a member cluster, which goes through Karmada's proxy with the caller's rights.
func (c *Client) Member(cluster string) *Client {
	member := *c
	member.prefix = path.Join(Ref{Resource: Clusters}.path(), Clusters.Resource, cluster, "proxy")
	return &member
}

// TryCreate has the API server admit an object without storing it, and replaces it with the result.
func TryCreate[T any](ctx context.Context, c *Client, ref Ref, object *T) error {
	request := c.request(http.MethodPost, Ref{Resource: ref.Resource, Namespace: ref.Namespace}).Param("dryRun", metav1.DryRunAll)
	return write(ctx, request, "create", ref, object)
}

// ListBindings calls visit for the bindings of both scopes.
func (c *Client) ListBindings(ctx context.Context, visit func(*Binding) error) error {
	if err := List(ctx, c, Query{Resource: Bindings}, visit); err != nil {
		return err
	}
	return List(ctx, c, Query{Resource: ClusterBindings}, visit)
}

// ListTemplates calls visit with the type and metadata of each queried template of a kind.
func (c *Client) ListTemplates(ctx context.Context, kind Template, q Query, visit func(interpreter.Object)) error {
	ref, err := c.RefOf(kind)
	if err != nil {
		return err
	}
	q.Resource, q.MetadataOnly = ref.Resource, true
	typed := tree.Value{}.With(tree.NewString(kind.APIVersion), "apiVersion").With(tree.NewString(kind.Kind), "kind")
	return List(ctx, c, q, func(item *tree.Value) error {
		template, err := interpreter.NewObject(typed.With(item.Get("metadata"), "metadata"))
		if err == nil {
			visit(template)
		}
		return err
	})
}
