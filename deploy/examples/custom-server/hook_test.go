package main

import (
	"testing"

	"holdfast.dev/holdfast/interpreter/hooktest"
)

func TestTheMemberSizesItsContainers(t *testing.T) {
	story := hooktest.New(t, "member1", keepResources)
	story.ApplyTemplate(`
		apiVersion: apps/v1
		kind: Deployment
		metadata: {name: cart, namespace: shop, labels: {example.com/sized-by: member}}
		spec: {template: {spec: {containers: [{name: cart, image: "cart:1"}]}}}
	`)
	story.EditMember(`spec: {template: {spec: {containers: [{name: cart, image: "cart:1", resources: {limits: {memory: 2Gi}}}]}}}`)
	story.EditTemplate(`spec: {template: {spec: {containers: [{name: cart, image: "cart:2"}]}}}`)
	story.Expect(`spec: {template: {spec: {containers: [{name: cart, image: "cart:2", resources: {limits: {memory: 2Gi}}}]}}}`)

	// Without the label, the template decides again.
	story.EditTemplate(`metadata: {labels: null}`)
	story.Expect(`spec: {template: {spec: {containers: [{name: cart, image: "cart:2"}]}}}`)
}
