package formats

import (
	"errors"
	"slices"
	"strings"

	"holdfast.dev/holdfast/interpreter/internal/outline"
)

// continuedValue returns a value of several lines, so that changes to different lines of it merge.
func continuedValue(leaf *outline.Node) (string, bool) {
	return leaf.Text + "\n", strings.Contains(leaf.Text, "\n")
}

// withContinuedValue returns the Embed that goes with continuedValue.
func withContinuedValue(read func(string) (*outline.Node, error)) func(*outline.Node, string) *outline.Node {
	return func(leaf *outline.Node, value string) *outline.Node {
		root, err := read(leaf.Head + value)
		if err != nil || len(root.Children) != 1 || root.Children[0].Text+"\n" != value {
			return nil
		}
		changed := *leaf
		changed.Text, changed.Value = root.Children[0].Text, root.Children[0].Value
		return &changed
	}
}

var errOverridden = errors.New("one side changed a setting that the other overrides in a second line")

// refuseOverridden keeps a change from vanishing behind a second line of that setting, where only one line counts.
func refuseOverridden(base, member, template *outline.Node) error {
	ours, theirs := byName(member), byName(template)
	for name, old := range byName(base) {
		a, b := ours[name], theirs[name]
		if a.count > b.count {
			a, b = b, a
		}
		switch {
		case old.count != 1 || a.count != 1 || a.last.Sum() == old.last.Sum():
		case b.count == 1 && old.last.Kind == outline.Map:
			if err := refuseOverridden(old.last, a.last, b.last); err != nil {
				return err
			}
		case b.count == 2 && old.last.Kind == outline.Leaf && a.last.Sum() != b.last.Sum() && a.last.Sum() != b.first.Sum():
			return errOverridden
		}
	}
	return nil
}

// namesakes are the children of one name.
type namesakes struct {
	first, last *outline.Node
	count       int
}

// byName leaves out comments and what may repeat.
func byName(parent *outline.Node) map[string]namesakes {
	names := make(map[string]namesakes, len(parent.Children))
	for _, n := range parent.Children {
		if n.Kind != outline.Comment && !n.Repeats {
			same := names[n.Name]
			if same.count++; same.first == nil {
				same.first = n
			}
			same.last = n
			names[n.Name] = same
		}
	}
	return names
}

// iniFlaws finds a setting in two sections that are one to the program: those of one name, and in a
// php.ini nearly all. Only the last would count.
func iniFlaws(root *outline.Node) []outline.Flaw {
	isPHP := slices.ContainsFunc(root.Children, func(n *outline.Node) bool { return n.Name == "PHP" })
	a, sections := newAudit(), byName(root)
	for _, section := range root.Children {
		scope := section.Name
		if isPHP && !hasAnyPrefix(scope, "PATH=", "HOST=") {
			scope = ""
		} else if sections[scope].count < 2 {
			continue
		}
		for name := range byName(section) {
			a.claim("one setting would stand in two sections", scope+"]"+name)
		}
	}
	return a.result()
}

// envFlaws finds a variable that is used before it is set.
func envFlaws(root *outline.Node) []outline.Flaw {
	a, set := newAudit(), map[string]bool{}
	for _, n := range root.Children {
		for rest := n.Text; n.Kind == outline.Leaf && strings.Contains(rest, "$"); {
			_, rest, _ = strings.Cut(rest, "$")
			rest = strings.TrimPrefix(rest, "{")
			end := 0
			for end < len(rest) && isNameByte(rest[end]) && rest[end] != '-' {
				end++
			}
			if !set[rest[:end]] {
				a.report("a variable would be used where it is not set", rest[:end])
			}
		}
		set[n.Name] = true
	}
	return a.result()
}
