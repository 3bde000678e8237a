package interpreter

import (
	"bytes"
	"slices"

	"holdfast.dev/holdfast/interpreter/internal/base"
	"holdfast.dev/holdfast/interpreter/internal/lines"
	"holdfast.dev/holdfast/interpreter/internal/syntax"
	"holdfast.dev/holdfast/interpreter/tree"
)

// maxData is what an API server allows for the values of a ConfigMap together.
const maxData = 1 << 20

// isFile reports whether a value can be merged by line: it is text, and has a line end.
// A Secret's values never are, since a short line's fingerprint would give it away.
func isFile(d datum, content []byte) bool { return !d.encoded && bytes.IndexByte(content, '\n') >= 0 }

// mergeLines merges a key by line. If it cannot, it says why, unless that is plain.
func (m *merger) mergeLines(p pair) (result *lines.Result, obstacle string) {
	entry := m.base.Find(p.key)
	if entry == nil || !p.member.exists() || !p.template.exists() || p.member.encoded || p.template.encoded {
		return nil, ""
	}
	member, template := p.member.content(), p.template.content()
	if entry.Lines == nil {
		if isFile(p.template, template) && isFile(p.member, member) {
			return nil, "the base does not have its lines"
		}
		return nil, ""
	}
	merged, ok := lines.Merge(lines.Request{
		Base: entry.Lines, Member: member, Template: template, TemplateWins: m.templateWins,
		Standing: lines.Parse(m.standing[p.key].Lines),
	})
	if !ok {
		return nil, "two of its lines have the same fingerprint"
	}
	if !bytes.Equal(merged.Text, member) && !bytes.Equal(merged.Text, template) {
		if harm := syntax.Harm(p.key, merged.Text, member, template); harm != "" {
			return nil, harm
		}
	}
	return &merged, ""
}

// resolve decides a key that both sides changed, each in its own way.
func (m *merger) resolve(p pair) (Action, string) {
	if m.wholeKeys[p.key] {
		return m.resolveWhole(p, "the merged file would take the object past 1 MiB")
	}
	merged, obstacle := m.mergeLines(p)
	if merged == nil {
		return m.resolveWhole(p, obstacle)
	}
	d := datum{key: p.key, field: "data", value: tree.NewString(string(merged.Text))}
	m.replace(p.key, d)
	m.merged = append(m.merged, p.key)

	open := merged.Standing
	if !m.templateWins {
		open = slices.Concat(open, merged.Conflicts)
	}
	if earlier, stands := m.standing[p.key]; stands && earlier.Lines == "" && !d.equal(p.template) {
		m.conflicts = append(m.conflicts, earlier)
	} else if open != nil {
		m.conflicts = append(m.conflicts, Conflict{Key: p.key, Lines: lines.Format(open)})
	}
	if merged.Conflicts == nil {
		return Merged, "both changed it, in different lines"
	}
	return Conflicted, "both changed line " + lines.Format(merged.Conflicts) + " of the template; " + m.winner() + " wins there, and the rest is merged"
}

func (m *merger) resolveWhole(p pair, obstacle string) (Action, string) {
	if !m.templateWins {
		m.replace(p.key, p.member)
		m.conflicts = append(m.conflicts, Conflict{Key: p.key})
	}
	if obstacle != "" {
		return Conflicted, "both changed it, and " + obstacle + "; " + m.winner() + " wins the whole key"
	}
	return Conflicted, "both changed it; " + m.winner() + " wins"
}

func (m *merger) winner() string {
	if m.templateWins {
		return "the template"
	}
	return "the member"
}

// stillStanding returns what is left of a conflict while the template has not changed. One in
// certain lines ends when the member takes the template's there, whatever else it has edited.
func (m *merger) stillStanding(p pair) (Conflict, bool) {
	conflict, stands := m.standing[p.key]
	if conflict.Lines == "" || m.history != tracked || !p.template.asIn(m.base, p.key) {
		return conflict, stands
	}
	if merged, _ := m.mergeLines(p); merged != nil {
		return Conflict{Key: p.key, Lines: lines.Format(merged.Standing)}, merged.Standing != nil
	}
	return conflict, stands
}

// tooLarge returns the merged files that must fall back to whole keys for the data to fit:
// those that have grown most beyond the winner's.
func (m *merger) tooLarge(template, member dataSet) map[string]bool {
	if m.merged == nil || m.roughSize(template) <= maxData {
		return nil
	}
	size, growth := 0, map[string]int{}
	for p := range pairs(template, member) {
		result, replaced := m.replacements[p.key]
		if !replaced {
			result = p.template
		}
		winner := p.member
		if m.templateWins {
			winner = p.template
		}
		n := len(result.content())
		size, growth[p.key] = size+n, n-len(winner.content())
	}
	slices.SortStableFunc(m.merged, func(a, b string) int { return growth[b] - growth[a] })
	whole := map[string]bool{}
	for _, key := range m.merged {
		if size > maxData && growth[key] > 0 {
			whole[key], size = true, size-growth[key]
		}
	}
	return whole
}

// roughSize is no less than the size of the result, and decodes nothing.
func (m *merger) roughSize(template dataSet) (size int) {
	for _, d := range template {
		if _, replaced := m.replacements[d.key]; !replaced {
			size += d.value.Size()
		}
	}
	for _, d := range m.replacements {
		size += d.value.Size()
	}
	return size
}

// mergesWhole reports whether a file's lines are missing from the base.
func mergesWhole(d datum, b *base.Base) bool {
	entry := b.Find(d.key)
	return entry != nil && entry.Lines == nil && !d.encoded && isFile(d, d.content())
}
