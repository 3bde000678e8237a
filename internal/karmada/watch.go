package karmada

import (
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
)

func (q Query) fieldSelector() string {
	if q.Name == "" {
		return q.FieldSelector
	}
	return fields.OneTermEqualSelector("metadata.name", q.Name).String()
}

type listWatcher[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

func newInformer[List runtime.Object](source listWatcher[List], q Query, example runtime.Object) cache.SharedIndexInformer {
	narrow := func(options metav1.ListOptions) metav1.ListOptions {
		options.LabelSelector, options.FieldSelector = q.LabelSelector, q.fieldSelector()
		return options
	}
	return cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return source.List(ctx, narrow(options))
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return source.Watch(ctx, narrow(options))
		},
	}, example, 0, cache.Indexers{})
}

// listInPages lists for an informer, and returns what keep makes of each item, unless that is nil. At the
// version that an informer asks for, the API server would send all at once.
func listInPages[Item runtime.Object, Page interface {
	runtime.Object
	metav1.ListInterface
}](ctx context.Context, list func(context.Context, metav1.ListOptions) (Page, error), options metav1.ListOptions, size int64, keep func(Item) runtime.Object,
) (*metav1.List, error) {
	options.ResourceVersion, options.ResourceVersionMatch, options.Limit = "", "", size
	for kept := new(metav1.List); ; {
		page, err := list(ctx, options)
		if err != nil {
			return nil, err
		}
		err = meta.EachListItem(page, func(object runtime.Object) error {
			item, ok := object.(Item)
			if !ok {
				return fmt.Errorf("got %T in a list, want %T", object, item)
			}
			if object := keep(item); object != nil {
				kept.Items = append(kept.Items, runtime.RawExtension{Object: object})
			}
			return nil
		})
		if options.Continue = page.GetContinue(); err != nil || options.Continue == "" {
			kept.ResourceVersion = page.GetResourceVersion()
			return kept, err
		}
	}
}

// Informer returns an informer of whole objects. Read them with Cached.
func (c *Client) Informer(q Query) (cache.SharedIndexInformer, error) {
	client, err := dynamic.NewForConfigAndClient(c.config, c.http)
	if err != nil {
		return nil, err
	}
	return newInformer(client.Resource(q.Resource).Namespace(q.Namespace), q, &unstructured.Unstructured{}), nil
}

// MetadataInformer returns an informer of *metav1.PartialObjectMetadata.
func (c *Client) MetadataInformer(q Query) (cache.SharedIndexInformer, error) {
	client, err := metadata.NewForConfigAndClient(c.config, c.http)
	if err != nil {
		return nil, err
	}
	return newInformer(client.Resource(q.Resource).Namespace(q.Namespace), q, &metav1.PartialObjectMetadata{}), nil
}

// Cached decodes what an Informer holds.
func Cached[T any](informer cache.SharedIndexInformer) ([]T, error) {
	text, err := json.Marshal(informer.GetStore().List())
	if err != nil {
		return nil, err
	}
	var objects []T
	err = json.Unmarshal(text, &objects)
	return objects, err
}

// OnChange has an informer call changed after each event.
func OnChange(informer cache.SharedIndexInformer, changed func()) error {
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { changed() },
		UpdateFunc: func(_, _ any) { changed() },
		DeleteFunc: func(any) { changed() },
	})
	return err
}

// Observe has an informer of *T call changed after each event. Before is nil for a new object, and
// now for a deleted one.
func Observe[T any](informer cache.SharedIndexInformer, changed func(before, now *T)) error {
	typed := func(object any) *T {
		if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
			object = missed.Obj
		}
		t, _ := object.(*T)
		return t
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(now any) { changed(nil, typed(now)) },
		UpdateFunc: func(before, now any) { changed(typed(before), typed(now)) },
		DeleteFunc: func(before any) { changed(typed(before), nil) },
	})
	return err
}

// Watch calls changed after each event on the queried objects, until ctx ends.
func (c *Client) Watch(ctx context.Context, q Query, changed func()) error {
	informer, err := c.MetadataInformer(q)
	if err != nil {
		return err
	}
	if err := OnChange(informer, changed); err != nil {
		return err
	}
	go informer.RunWithContext(ctx)
	return nil
}
