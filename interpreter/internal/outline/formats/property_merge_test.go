package formats_test

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/interpreter/internal/outline"
)

// A merged is a request and its result. It prints as a case that can be pasted into a test.
type merged struct {
	request outline.Request
	outline.Result
}

func (m merged) String() string {
	r := m.request
	return fmt.Sprintf("\nBase:     %q\nMember:   %q\nTemplate: %q\nTemplateWins: %v\ngot       %q", r.Base, r.Member, r.Template, r.TemplateWins, m.Text)
}

func merge(t *testing.T, request outline.Request) merged {
	t.Helper()
	result, err := outline.Merge(request)
	m := merged{request, result}
	require.NoError(t, err, "%s", m)
	return m
}

func mergeCleanly(t *testing.T, format *outline.Format, base, mine, theirs string) merged {
	t.Helper()
	m := merge(t, outline.Request{Format: format, Base: base, Member: mine, Template: theirs})
	require.Empty(t, m.Conflicts, "%s", m)
	return m
}

// nextLayout is mostly the layout that the file has.
func (a *author) nextLayout(l layout) layout {
	if a.IntN(3) == 0 {
		return newLayout(a.Rand)
	}
	return l
}

// versions returns a random base, and independent changes to it.
func (a *author) versions() (base, mine, theirs string, want *part) {
	model, l := a.newModel(), newLayout(a.Rand)
	members, templates := a.changed(model, member), a.changed(model, template)
	return a.write(model, l), a.write(members, a.nextLayout(l)), a.write(templates, a.nextLayout(l)), combine(members, templates)
}

func TestAChangeOnOneSideGivesThatSidesBytes(t *testing.T) {
	forEachFormat(t, func(t *testing.T, format *outline.Format, d dialect) {
		for _, a := range authors(d, *seeds) {
			base, mine, theirs, _ := a.versions()
			require.Equal(t, mine, mergeCleanly(t, format, base, mine, base).Text)
			require.Equal(t, theirs, mergeCleanly(t, format, base, base, theirs).Text)
			require.Equal(t, mine, mergeCleanly(t, format, base, mine, mine).Text)
		}
	})
}

func TestIndependentChangesAreBothDelivered(t *testing.T) {
	forEachFormat(t, func(t *testing.T, format *outline.Format, d dialect) {
		for _, a := range authors(d, *seeds) {
			base, mine, theirs, want := a.versions()
			m := mergeCleanly(t, format, base, mine, theirs)
			require.NoError(t, d.mismatch(m.Text, want), "%s", m)
		}
	})
}

func TestMergingAgainChangesNothing(t *testing.T) {
	forEachFormat(t, func(t *testing.T, format *outline.Format, d dialect) {
		for _, a := range authors(d, *seeds) {
			base, mine, theirs, _ := a.versions()
			first := mergeCleanly(t, format, base, mine, theirs)
			// The copy has the template as its new base, or still has the old one.
			for _, base := range []string{theirs, base} {
				again := mergeCleanly(t, format, base, first.Text, theirs)
				require.Equal(t, first.Text, again.Text, "the second merge differs: %s\nthe first had the member %q", again, mine)
			}
		}
	})
}

var anyWord = regexp.MustCompile(`\b(?:[kv7]|MII)\d{5}`)

// sharedWords returns the keys and values of a text that another has too, in the order of their first use.
func sharedWords(text, other string) (words []string) {
	for _, word := range anyWord.FindAllString(text, -1) {
		if strings.Contains(other, word) && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

func TestTheOrderIsThatOfTheSideThatMoved(t *testing.T) {
	forEachFormat(t, func(t *testing.T, format *outline.Format, d dialect) {
		for i, a := range authors(d, *seeds) {
			model := a.newModel()
			shuffled, edited := model.clone(), model.clone()
			for _, at := range shuffled.places() {
				a.Shuffle(len(at.children), reflect.Swapper(at.children))
			}
			at := pick(a.Rand, slices.DeleteFunc(edited.places(), func(at place) bool { return !at.isLeaf() })...)
			at.value = a.newValue()
			a.add(edited, shared, 0)
			moved := d.write(shuffled, plainLayout)
			sides := []string{moved, d.write(edited, plainLayout)}
			m := mergeCleanly(t, format, d.write(model, plainLayout), sides[i%2], sides[1-i%2])
			require.NoError(t, d.mismatch(m.Text, edited), "%s", m)
			require.Equal(t, sharedWords(moved, m.Text), sharedWords(m.Text, moved), "%s", m)
		}
	})
}

// editInPlace changes one of the member's values in the model and in the text, as an editor would.
func (a *author) editInPlace(model *part, text string) string {
	leaves := slices.DeleteFunc(model.places(), func(at place) bool { return !at.isLeaf() || at.owner != member })
	if len(leaves) == 0 {
		return text
	}
	leaf := pick(a.Rand, leaves...)
	old := leaf.value
	// A number stays a number and a word a word, so that the quotes still fit.
	for leaf.value = a.newValue(); leaf.value[0] != old[0]; {
		leaf.value = a.newValue()
	}
	return strings.Replace(text, old, leaf.value, 1)
}

func TestIndependentChangesFollowTheModelForFiftyRounds(t *testing.T) {
	forEachFormat(t, func(t *testing.T, format *outline.Format, d dialect) {
		for _, a := range authors(d, max(*seeds/25, 1)) {
			templates, templateLayout := a.newModel(), newLayout(a.Rand)
			members, memberLayout := templates.clone(), templateLayout
			base := d.write(templates, templateLayout)
			delivered := base
			for round := range 50 {
				if a.IntN(2) == 0 {
					delivered = a.editInPlace(members, delivered)
				} else {
					members, memberLayout = a.changed(members, member), a.nextLayout(memberLayout)
					delivered = d.write(members, memberLayout)
				}
				templates, templateLayout = a.changed(templates, template), a.nextLayout(templateLayout)
				m := mergeCleanly(t, format, base, delivered, d.write(templates, templateLayout))
				members, base, delivered = combine(members, templates), m.request.Template, m.Text
				require.NoError(t, d.mismatch(delivered, members), "round %d: %s", round, m)
			}
		}
	})
}

// A collision is a part as the base and the two sides have it. Nil is a part that is not there.
type collision struct{ base, mine, theirs *part }

func (a *author) newCollision(parent place) collision {
	depth := len(parent.parents)
	shapes := slices.DeleteFunc(slices.Clone(a.shapesIn(parent.part, depth)), func(s shape) bool { return s == named || s == list })
	base := a.newPart(pick(a.Rand, shapes...), reserved, depth+1)
	if !base.isLeaf() {
		base.children = append(base.children, a.newPart(scalar, reserved, depth+2))
	}
	edited := func() *part {
		p := base.clone()
		inner := p.places()
		inner[len(inner)-1].value = a.newValue()
		return p
	}
	kinds := []collision{{base, edited(), nil}, {base, nil, edited()}}
	if base.isLeaf() {
		kinds = append(kinds, collision{base, edited(), edited()}, collision{nil, edited(), edited()})
	}
	return pick(a.Rand, kinds...)
}

func TestCollidingChangesGiveExactlyThatConflict(t *testing.T) {
	forEachFormat(t, func(t *testing.T, format *outline.Format, d dialect) {
		if d.anonymous {
			t.Skip("its entries have no key to collide in")
		}
		for _, a := range authors(d, *seeds) {
			model, l := a.newModel(), newLayout(a.Rand)
			parent := pick(a.Rand, slices.DeleteFunc(model.places(), func(at place) bool { return at.owner != shared || at.shape == list })...)
			c, position := a.newCollision(parent), a.IntN(len(parent.children)+1)
			with := func(root, p *part) *part {
				if root = root.clone(); p != nil {
					at := root.find(parent.id)
					at.children = slices.Insert(at.children, min(position, len(at.children)), p)
				}
				return root
			}
			members, templates := a.changed(model, member), a.changed(model, template)
			request := outline.Request{
				Format: format, Base: d.write(with(model, c.base), l),
				Member: d.write(with(members, c.mine), a.nextLayout(l)), Template: d.write(with(templates, c.theirs), a.nextLayout(l)),
			}
			contested := c.mine
			if contested == nil {
				contested = c.theirs
			}
			for i, winner := range []*part{c.mine, c.theirs} {
				request.TemplateWins = i == 1
				m := merge(t, request)
				require.Len(t, m.Conflicts, 1, "%s", m)
				// Formats spell a path in their own ways, but each names these keys and no other.
				want := anyKey.FindAllString(strings.Join(append(parent.keys(), contested.key), "/"), -1)
				require.Equal(t, want, anyKey.FindAllString(m.Conflicts[0].Path, -1), "path %s: %s", m.Conflicts[0].Path, m)
				require.NoError(t, d.mismatch(m.Text, with(combine(members, templates), winner)), "%s", m)
			}
		}
	})
}
