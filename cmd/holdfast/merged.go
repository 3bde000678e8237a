package main

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"holdfast.dev/holdfast/cmd/holdfast/internal/term"
	"holdfast.dev/holdfast/cmd/holdfast/internal/try"
	"holdfast.dev/holdfast/interpreter/tree"
)

// A contribution is what one side has done to a merged file, by the file's line numbers.
type contribution struct {
	added map[int]bool
	// removed are the lines that stood before a line.
	removed map[int][]string
}

// contributionTo compares the merged lines with the other side's text.
func contributionTo(merged []string, other string) contribution {
	c := contribution{map[int]bool{}, map[int][]string{}}
	before, after := strings.Join(textLines(other), "\n")+"\n", strings.Join(merged, "\n")+"\n"
	line, offset := 0, 0
	for _, edit := range udiff.Lines(before, after) {
		line += strings.Count(before[offset:edit.Start], "\n")
		c.removed[line] = append(c.removed[line], textLines(before[edit.Start:edit.End])...)
		for range textLines(edit.New) {
			c.added[line] = true
			line++
		}
		offset = edit.End
	}
	return c
}

func textLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// printMerged shows a merged file as a diff, with the side that each change comes from.
func printMerged(p term.Painter, file try.File) {
	const context = 2
	merged := textLines(file.Merged)
	member, template := contributionTo(merged, file.Template), contributionTo(merged, file.Member)
	isNearChange := func(i int) bool {
		for j := i - context; j <= i+context; j++ {
			if member.added[j] || template.added[j] || len(member.removed[j])+len(template.removed[j]) > 0 {
				return true
			}
		}
		return false
	}
	p.Line(term.Plain, "")
	p.Line(term.Bold, file.Key+", as merged:")
	for i := 0; i <= len(merged); i++ {
		for _, line := range member.removed[i] {
			p.Line(term.Red, "member   - "+line)
		}
		for _, line := range template.removed[i] {
			if !slices.Contains(member.removed[i], line) {
				p.Line(term.Red, "template - "+line)
			}
		}
		switch {
		case i == len(merged):
		case member.added[i] && template.added[i]:
			p.Line(term.Cyan, "script   + "+merged[i])
		case member.added[i]:
			p.Line(term.Yellow, "member   + "+merged[i])
		case template.added[i]:
			p.Line(term.Green, "template + "+merged[i])
		case isNearChange(i):
			p.Line(term.Plain, "           "+merged[i])
		case i == 0 || isNearChange(i-1):
			p.Line(term.Cyan, "           ...")
		}
	}
}

// printField shows what each side has in one place, and the result if that is neither.
func printField(p term.Painter, field try.Field) {
	line := func(colour term.Colour, side string, value tree.Value) {
		const longest = 100
		text, mark := []rune("(nothing)"), "  "
		if value.Exists() {
			text = []rune(string(value.AppendJSON(nil)))
		}
		if len(text) > longest {
			text = append(text[:longest], []rune("...")...)
		}
		if value.Equal(field.Merged) {
			mark = "> "
		}
		p.Line(colour, mark+side+string(text))
	}
	p.Line(term.Plain, "")
	p.Line(term.Bold, field.Key+":")
	line(term.Green, "template  ", field.Template)
	line(term.Yellow, "member    ", field.Member)
	if !field.Merged.Equal(field.Template) && !field.Merged.Equal(field.Member) {
		line(term.Cyan, "result    ", field.Merged)
	}
}
