package interpreter_test

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"holdfast.dev/holdfast/interpreter"
)

func ExampleTyped_configMap() {
	keepRegion := interpreter.Typed(func(_ context.Context, desired, observed *corev1.ConfigMap) error {
		if region, set := observed.Data["region"]; set && desired.Data != nil {
			desired.Data["region"] = region
		}
		return nil
	})
	printRetained(keepRegion,
		`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"app"},"data":{"level":"warn","region":"none"}}`,
		`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"app"},"data":{"level":"info","region":"eu"}}`)
	// Output: {"apiVersion":"v1","data":{"level":"warn","region":"eu"},"kind":"ConfigMap","metadata":{"name":"app"}}
}

func ExampleTyped_deployment() {
	keepReplicas := interpreter.Typed(func(_ context.Context, desired, observed *appsv1.Deployment) error {
		desired.Spec.Replicas = observed.Spec.Replicas
		return nil
	})
	printRetained(keepReplicas,
		`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"app"},"spec":{"newField":1,"replicas":2}}`,
		`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"app"},"spec":{"replicas":5}}`)
	// Output: {"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"app"},"spec":{"newField":1,"replicas":5}}
}

// printRetained prints what a hook makes of a template and a member's copy.
func printRetained(hook interpreter.RetainHook, template, member string) {
	var request interpreter.RetainRequest
	if err := json.Unmarshal([]byte(`{"Desired":`+template+`,"Observed":`+member+`}`), &request); err != nil {
		panic(err)
	}
	result, err := hook.Retain(context.Background(), request)
	if err != nil {
		panic(err)
	}
	fmt.Println(string(result.Object.Get().AppendJSON(nil)))
}
