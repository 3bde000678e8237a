package lua

import (
	"errors"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Rule is one document of a match.yaml. It selects what meets all of its fields that are not nil.
type Rule struct {
	Kinds []schema.GroupVersionKind
	// Namespaces and Names are patterns for path.Match.
	Namespaces, Names []string
	Labels            labels.Selector
}

// Rules reads the match.yaml, and runs no code. Beside an error it returns what could be read, which may
// be less than the author meant.
func (s Source) Rules() (rules []Rule, err error) {
	m, err := parseMatch(s.Match)
	for _, r := range m {
		rules = append(rules, Rule{r.kinds, r.namespaces, r.names, r.labels})
	}
	if s.Mistake != "" {
		err = errors.New(s.Mistake)
	}
	return rules, err
}
