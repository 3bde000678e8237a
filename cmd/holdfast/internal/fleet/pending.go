package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

// Pending is what the resume will do in one cluster.
type Pending struct {
	Cluster string
	// Summary is set if the copy is created or deleted, or if Edits may be incomplete.
	Summary string
	// Edits go from the held manifest, as their Template, to the next one.
	Edits []interpreter.Edit
}

// Pendings returns nothing for an object none of whose Works is held.
func Pendings(ctx context.Context, client *karmada.Client, o Object, copies []*Copy, cluster string) ([]Pending, error) {
	if !slices.ContainsFunc(copies, (*Copy).IsHeld) && (cluster == "" || len(copies) > 0) {
		return nil, nil
	}
	template, err := client.LiveTemplate(ctx, o.Binding.Spec.Resource)
	if template == nil {
		return nil, err
	}
	var pendings []Pending
	for _, name := range o.Binding.Clusters() {
		if cluster != "" && name != cluster {
			continue
		}
		i := slices.IndexFunc(copies, func(c *Copy) bool { return c.Cluster() == name })
		switch {
		case !o.Binding.Targets(name):
			pendings = append(pendings, Pending{Cluster: name, Summary: "the cluster has left the placement, so its copy is removed"})
		case i >= 0 && copies[i].marks().removal != nil && copies[i].marks().removal.Failover:
			pendings = append(pendings, Pending{Cluster: name, Summary: "a failover waits, so its copy is removed once it has a replacement"})
		case i < 0 || copies[i].IsNew():
			pendings = append(pendings, Pending{Cluster: name, Summary: "the cluster has joined the placement, so it gets a copy"})
		case copies[i].IsHeld():
			p, err := copies[i].pending(ctx, client, *template, o.Binding)
			if err != nil {
				return nil, err
			}
			pendings = append(pendings, p)
		}
	}
	return pendings, nil
}

func (c *Copy) pending(ctx context.Context, client *karmada.Client, next interpreter.Object, b *karmada.Binding) (Pending, error) {
	p := Pending{Cluster: c.Cluster()}
	for _, target := range b.Spec.Clusters {
		if replicas, _ := tree.Parse(fmt.Append(nil, target.Replicas)); target.Name == p.Cluster && b.Spec.Replicas > 0 && next.Get("spec", "replicas").Exists() {
			next = next.With(replicas, "spec", "replicas")
		}
	}
	// Karmada goes on recording the overrides on a held Work, cluster-wide ones first.
	var unknown []string
	for _, source := range []struct {
		annotation string
		policy     karmada.Ref
	}{
		{karmadakeys.AppliedClusterOverrides, karmada.Ref{Resource: karmada.ClusterOverrides}},
		{karmadakeys.AppliedOverrides, karmada.Ref{Resource: karmada.Overrides, Namespace: b.Namespace}},
	} {
		applied, _ := tree.Parse([]byte(c.Work.Annotations[source.annotation]))
		for _, item := range applied.Items() {
			source.policy.Name = item.Get("policyName").Text()
			policy, err := karmada.Find[tree.Value](ctx, client, source.policy)
			if err != nil {
				return p, err
			}
			if policy != nil { // The annotation stays on the Work after the last policy is deleted.
				var known bool
				if next, known = overridden(next, item.Get("overriders")); !known {
					unknown = append(unknown, source.policy.Name)
				}
			}
		}
	}
	if unknown != nil {
		p.Summary = "shown without part of the override " + strings.Join(unknown, ", ")
	}
	before, after := userContent(karmada.WithoutHotfix(c.Manifest)), userContent(next)
	tree.Differences(before, after, func(path []string) {
		p.Edits = append(p.Edits, interpreter.Edit{Path: slices.Clone(path), Template: before.Get(path...), Member: after.Get(path...)})
	})
	return p, nil
}

// overridden applies the overriders for labels, annotations and plain patches, and reports whether those were all.
func overridden(o interpreter.Object, overriders tree.Value) (interpreter.Object, bool) {
	known := true
	for name := range overriders.Fields() {
		known = known && slices.Contains([]string{"labelsOverrider", "annotationsOverrider", "plaintext"}, name)
	}
	for _, field := range []string{"labels", "annotations"} {
		for _, overrider := range overriders.Get(field + "Overrider").Items() {
			for key, value := range overrider.Get("value").Fields() {
				switch operator := overrider.Get("operator").Text(); {
				case operator == "remove":
					o = o.Without("metadata", field, key)
				case operator == "add" || o.Get("metadata", field, key).Exists():
					o = o.With(value, "metadata", field, key)
				}
			}
		}
	}
	for _, step := range overriders.Get("plaintext").Items() {
		var patch jsonpatch.Patch
		var text []byte
		err := json.Unmarshal(tree.NewList(step.With(step.Get("operator"), "op")).AppendJSON(nil), &patch)
		if err == nil {
			text, err = patch.Apply(o.Get().AppendJSON(nil))
		}
		patched, parseErr := interpreter.ParseObject(text)
		if err != nil || parseErr != nil {
			return o, false
		}
		o = patched
	}
	return o, known
}

// userContent leaves out what API servers, Karmada and the pause itself add to an object.
func userContent(o interpreter.Object) tree.Value {
	part := o.Without("status").Without("metadata").Get()
	isBookkeeping := func(key string, _ tree.Value) bool {
		return strings.Contains(key, karmadakeys.Domain) || strings.Contains(key, karmadakeys.LastApplied) ||
			strings.HasPrefix(key, "deployment.kubernetes.io/") || strings.HasPrefix(key, "holdfast.dev/pause") ||
			key == interpreter.AnnotationBase || key == interpreter.AnnotationBaseText
	}
	for _, field := range []string{"labels", "annotations"} {
		values := maps.Collect(o.Get("metadata", field).Fields())
		maps.DeleteFunc(values, isBookkeeping)
		part = part.With(tree.NewMap(values), "metadata", field)
	}
	return part
}
