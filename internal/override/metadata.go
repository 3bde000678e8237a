package override

import (
	"maps"
	"slices"
	"strings"
)

// OfMetadata returns the part of a policy that changes labels and annotations. It applies to a template without its content.
func (p Policy) OfMetadata() Policy {
	p.Spec.Rules = slices.Clone(p.rules())
	for i, r := range p.Spec.Rules {
		p.Spec.Rules[i].Overriders = overriders{
			Labels: r.Overriders.Labels, Annotations: r.Overriders.Annotations,
			Plaintext: slices.DeleteFunc(slices.Clone(r.Overriders.Plaintext), func(op operation) bool {
				return op.Path != "/metadata" && !strings.HasPrefix(op.Path, "/metadata/labels") && !strings.HasPrefix(op.Path, "/metadata/annotations")
			}),
		}
	}
	return p
}

// ChangesLabels reports whether a policy has an overrider that may change a label.
func (p Policy) ChangesLabels() bool {
	return slices.ContainsFunc(p.rules(), func(r rule) bool {
		return len(r.Overriders.Labels) > 0 || slices.ContainsFunc(r.Overriders.Plaintext, func(op operation) bool {
			return op.Path == "/metadata" || strings.HasPrefix(op.Path, "/metadata/labels")
		})
	})
}

// ChangesAnnotations reports whether a policy may change an annotation of a domain.
func (p Policy) ChangesAnnotations(domain string) bool {
	return slices.ContainsFunc(p.rules(), func(r rule) bool {
		return slices.ContainsFunc(r.Overriders.Annotations, func(k keysOverrider) bool {
			return slices.ContainsFunc(slices.Collect(maps.Keys(k.Values)), func(key string) bool { return strings.HasPrefix(key, domain+"/") })
		}) || slices.ContainsFunc(r.Overriders.Plaintext, func(op operation) bool {
			return op.Path == "/metadata" || op.Path == "/metadata/annotations" || strings.HasPrefix(op.Path, "/metadata/annotations/"+domain+"~1")
		})
	})
}
