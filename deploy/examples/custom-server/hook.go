package main

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"holdfast.dev/holdfast/interpreter"
)

// keepResources lets each member size the containers of a Deployment with the label example.com/sized-by: member.
var keepResources = interpreter.Hook{
	Name:  "keep-resources",
	Kinds: []schema.GroupVersionKind{appsv1.SchemeGroupVersion.WithKind("Deployment")},
	Retain: interpreter.Typed(func(_ context.Context, desired, observed *appsv1.Deployment) error {
		if desired.Labels["example.com/sized-by"] != "member" {
			return nil
		}
		containers := desired.Spec.Template.Spec.Containers
		for i := range containers {
			for _, members := range observed.Spec.Template.Spec.Containers {
				if members.Name == containers[i].Name {
					containers[i].Resources = members.Resources
				}
			}
		}
		return nil
	}),
}
