package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// An OverridePolicy reproduces one copy's edits. Without a namespace it is a ClusterOverridePolicy.
type OverridePolicy struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace,omitempty"`
	} `json:"metadata"`
	Spec struct {
		ResourceSelectors []karmada.Template `json:"resourceSelectors"`
		OverrideRules     []overrideRule     `json:"overrideRules"`
	} `json:"spec"`
}

type overrideRule struct {
	TargetCluster struct {
		ClusterNames []string `json:"clusterNames"`
	} `json:"targetCluster"`
	Overriders struct {
		Plaintext []step `json:"plaintext"`
	} `json:"overriders"`
}

type step struct {
	Operator string      `json:"operator"`
	Path     string      `json:"path"`
	Value    *tree.Value `json:"value,omitempty"`
}

// Export returns the policy for a fetched copy's edits. If an earlier export has been applied, its
// edits are part of the manifest by now; the new policy replaces that one, and so repeats them.
func (c *Copy) Export(ctx context.Context, client *karmada.Client, edits []interpreter.Edit) (*OverridePolicy, error) {
	template := karmada.TemplateOf(c.Manifest).Unversioned()
	ref := karmada.Ref{Resource: karmada.Overrides, Namespace: template.Namespace, Name: policyName(template, c.Cluster())}
	policy := &OverridePolicy{APIVersion: ref.Resource.GroupVersion().String(), Kind: "OverridePolicy"}
	if ref.Namespace == "" {
		ref.Resource, policy.Kind = karmada.ClusterOverrides, "ClusterOverridePolicy"
	}
	earlier, err := karmada.Find[OverridePolicy](ctx, client, ref)
	if err != nil {
		return nil, err
	}
	var rule overrideRule
	rule.TargetCluster.ClusterNames = []string{c.Cluster()}
	if earlier != nil && len(earlier.Spec.OverrideRules) > 0 {
		rule.Overriders = earlier.Spec.OverrideRules[0].Overriders
	}
	result := c.Manifest.Get()
	for _, edit := range edits {
		next := stepFor(result, edit)
		steps := rule.Overriders.Plaintext
		if result.Get(edit.Path[:len(edit.Path)-1]...).Kind() == tree.Map {
			steps = slices.DeleteFunc(steps, func(s step) bool { return s.Path == next.Path })
			if next.Operator == "remove" { // Alone, it would fail once the template drops the key too.
				steps = append(steps, step{"add", next.Path, new(tree.NewString(""))})
			}
		}
		steps = append(steps, next)
		rule.Overriders.Plaintext, result = steps, result.With(edit.Member, edit.Path...)
	}
	policy.Metadata.Namespace, policy.Metadata.Name = ref.Namespace, ref.Name
	policy.Spec.ResourceSelectors, policy.Spec.OverrideRules = []karmada.Template{template}, []overrideRule{rule}
	if size := c.annotationsWith(policy); size > validation.TotalAnnotationSizeLimitB {
		return nil, fmt.Errorf("%s: %w: it copies the values into the Work's annotations, which would take %d bytes of %d",
			c, ErrPolicyTooLarge, size, validation.TotalAnnotationSizeLimitB)
	}
	return policy, nil
}

// ErrPolicyTooLarge is the error for a policy that would stop all updates of its copy.
var ErrPolicyTooLarge = errors.New("the policy is too large for Karmada to apply")

// annotationsWith returns the size of the Work's annotations once Karmada has recorded the policy in them.
func (c *Copy) annotationsWith(policy *OverridePolicy) int {
	const reserve = 2 << 10                                                // For the entry's own names, and the marks of a pause.
	overriders, _ := json.Marshal(policy.Spec.OverrideRules[0].Overriders) // Its values have been parsed.
	size := reserve + len(overriders)
	for key, value := range c.Work.Annotations {
		size += len(key) + len(value)
		var applied []json.RawMessage
		if key != karmadakeys.AppliedOverrides && key != karmadakeys.AppliedClusterOverrides || json.Unmarshal([]byte(value), &applied) != nil {
			continue
		}
		for _, text := range applied {
			if entry, _ := tree.Parse(text); entry.Get("policyName").Text() == policy.Metadata.Name { // The new policy replaces it.
				size -= len(text)
			}
		}
	}
	return size
}

// stepFor returns the patch operation for an edit. It adds the first missing parent, since Karmada
// creates none. It prefers add to replace, which would fail once the template drops the key.
func stepFor(object tree.Value, edit interpreter.Edit) step {
	if !edit.Member.Exists() {
		return step{Operator: "remove", Path: tree.Pointer(edit.Path)}
	}
	depth := len(edit.Path)
	isCollection := func(v tree.Value) bool { return v.Kind() == tree.Map || v.Kind() == tree.List }
	for !isCollection(object.Get(edit.Path[:depth-1]...)) {
		depth--
	}
	path, operator := edit.Path[:depth], "add"
	if object.Get(path[:depth-1]...).Kind() == tree.List && object.Get(path...).Exists() {
		operator = "replace"
	}
	return step{operator, tree.Pointer(path), new(tree.Value{}.With(edit.Member, edit.Path[depth:]...))}
}

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// policyName returns a name that sorts last, because Karmada applies policies in the order of their names.
func policyName(t karmada.Template, cluster string) string {
	readable := strings.Trim(notInNames.ReplaceAllString(strings.ToLower(t.Name+"-"+cluster), "-"), "-")
	sum := sha256.Sum256([]byte(t.String() + " " + cluster))
	return fmt.Sprintf("zz-holdfast-%s-%x", strings.TrimRight(readable[:min(len(readable), 42)], "-"), sum[:4])
}
