package lines

import (
	"bytes"
	"slices"
)

// settle writes what becomes of a cluster.
func (m *merger) settle(c cluster) {
	switch {
	case !c.byTemplate:
		m.keepMembers(c)
	case !c.byMember:
		m.write(&m.template, c.template)
	default:
		for m.firstLinesCorrespond(c) {
			first := func(r *Range) Range {
				r.From++
				return Range{r.From - 1, r.From}
			}
			m.settleOverlap(cluster{base: first(&c.base), member: first(&c.member), template: first(&c.template)})
		}
		m.settleOverlap(c)
	}
}

func (m *merger) keepMembers(c cluster) {
	m.write(&m.member, c.member)
	if slices.ContainsFunc(m.Request.Standing, func(r Range) bool {
		return r.From < c.base.To && c.base.From < r.To || c.base.From == c.base.To && r.From <= c.base.From && c.base.From <= r.To
	}) {
		m.Result.Standing = append(m.Result.Standing, c.template)
	}
}

// firstLinesCorrespond reports whether a cluster begins with one line as each side has rewritten
// it, so that this line can be decided alone. It goes by the line's first word.
func (m *merger) firstLinesCorrespond(c cluster) bool {
	const lookAhead = 32
	size := func(r Range) int { return r.To - r.From }
	if size(c.base) == 0 || size(c.member) == 0 || size(c.template) == 0 {
		return false
	}
	word := firstWord(m.member.lines[c.member.From])
	// In a list of like lines that has changed its length, any could be the one.
	resized := size(c.member) != size(c.base) || size(c.template) != size(c.base)
	fits := func(v *version, r Range) bool {
		// The base's line may have been pushed down by an insertion, or the next may have moved up.
		near := func(ids []uint32, r Range) []uint32 { return ids[r.From+1 : min(r.To, r.From+lookAhead)] }
		shifted := v.ids[r.From] != m.base[c.base.From] &&
			(slices.Contains(near(v.ids, r), m.base[c.base.From]) || slices.Contains(near(m.base, c.base), v.ids[r.From]))
		inList := resized && size(r) > 1 && bytes.Equal(firstWord(v.lines[r.From+1]), word)
		return bytes.Equal(firstWord(v.lines[r.From]), word) && !shifted && !inList
	}
	return fits(&m.member, c.member) && fits(&m.template, c.template)
}

// firstWord includes the indentation.
func firstWord(line []byte) []byte {
	rest := bytes.TrimLeft(line, " \t-#")
	if i := bytes.IndexAny(rest, " \t=:>"); i >= 0 {
		return line[:len(line)-len(rest)+i]
	}
	return line
}

// settleOverlap leaves to on-conflict only the lines between those on which both sides agree.
func (m *merger) settleOverlap(c cluster) {
	agree := func(mine, theirs int) bool {
		return c.member.From < c.member.To && c.template.From < c.template.To && bytes.Equal(m.member.lines[mine], m.template.lines[theirs])
	}
	whole := c.member
	for agree(c.member.From, c.template.From) {
		c.member.From, c.template.From = c.member.From+1, c.template.From+1
	}
	for agree(c.member.To-1, c.template.To-1) {
		c.member.To, c.template.To = c.member.To-1, c.template.To-1
	}
	m.write(&m.member, Range{whole.From, c.member.From})
	base, mine, theirs := m.base[c.base.From:c.base.To], m.member.ids[c.member.From:c.member.To], m.template.ids[c.template.From:c.template.To]
	switch {
	case len(mine) == 0 && len(theirs) == 0:
	case slices.Equal(theirs, base):
		m.keepMembers(c)
	case slices.Equal(mine, base):
		m.write(&m.template, c.template)
	default:
		if m.Conflicts = append(m.Conflicts, c.template); m.TemplateWins {
			m.write(&m.template, c.template)
		} else {
			m.write(&m.member, c.member)
		}
	}
	m.write(&m.member, Range{c.member.To, whole.To})
}
