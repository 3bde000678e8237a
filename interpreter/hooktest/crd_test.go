package hooktest_test

import (
	"testing"

	"holdfast.dev/holdfast/interpreter/hooktest"
)

func TestAStoryMatchesItemsByTheKeysOfItsCRD(t *testing.T) {
	story := hooktest.New(t, "member1")
	story.ApplyCRD(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: routers.example.com},
		spec: {group: example.com, names: {kind: Router}, versions: [{name: v1, schema: {openAPIV3Schema:
			{properties: {routes: {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [via]}}}}}]}}`)
	story.ApplyTemplate(`{apiVersion: example.com/v1, kind: Router, metadata: {name: edge, annotations: {holdfast.dev/retain: "true"}},
		routes: [{via: a, name: first, weight: 1}, {via: b, name: second, weight: 1}]}`)
	story.EditMember(`routes: [{via: a, name: first, weight: 5}, {via: b, name: second, weight: 1}]`)
	// Without the CRD, the edit would follow the name.
	story.EditTemplate(`routes: [{via: a, name: second, weight: 1}, {via: b, name: first, weight: 1}]`)
	story.Expect(`routes: [{via: a, name: second, weight: 5}, {via: b, name: first, weight: 1}]`)
}
