package lines

import (
	"bytes"
	"slices"
	"unicode"
)

// entangled reports whether y's hunk b, which begins no earlier than x's hunk a, cannot simply follow
// it. Neighbours can, unless they have no order, add the same thing, or b would end up in another block.
func entangled(x *version, a hunk, y *version, b hunk) bool {
	if b.from != a.to {
		return b.from < a.to
	}
	if a.from == a.to && b.from == b.to {
		return true
	}
	// The base has no text, but each side still has the lines that the other has replaced.
	aNew, aOld := x.lines[a.start:a.end], y.lines[max(b.start-(a.to-a.from), 0):b.start]
	bNew, bOld := y.lines[b.start:b.end], x.lines[a.end:min(a.end+(b.to-b.from), len(x.lines))]
	if len(bOld) == 0 && len(bNew) > 0 && blockEdges(aOld, bNew[0]) != blockEdges(aNew, bNew[0]) {
		return true
	}
	added, replaced := map[string]bool{}, map[string]bool{}
	for _, line := range slices.Concat(aOld, bOld) {
		replaced[string(firstWord(line))] = true
	}
	bothGrow := len(aNew) > len(aOld) && len(bNew) > len(bOld)
	for _, line := range aNew {
		added[string(line)] = hasWord(line)
		if word := firstWord(line); bothGrow && !replaced[string(word)] {
			added[string(word)] = hasWord(word)
		}
	}
	return slices.ContainsFunc(bNew, func(line []byte) bool { return added[string(line)] || bothGrow && added[string(firstWord(line))] })
}

func hasWord(line []byte) bool {
	return bytes.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// blockEdges counts the lines that open or close a block around inner: those that are indented
// less, and section headers.
func blockEdges(lines [][]byte, inner []byte) (n int) {
	indent := func(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }
	isHeader := func(line []byte) bool { return bytes.HasPrefix(line, []byte("[")) }
	for _, line := range lines {
		if indent(line) < len(line) && hasWord(inner) && (indent(line) < indent(inner) || isHeader(line) && !isHeader(inner)) {
			n++
		}
	}
	return n
}
