package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"holdfast.dev/holdfast/cmd/holdfast/internal/fleet"
	"holdfast.dev/holdfast/cmd/holdfast/internal/term"
	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

func newDiff() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OBJECT",
		Short: "Show how each cluster's copy differs from its template",
		Long: `Show how each cluster's copy differs from its template after overrides, and for a paused object what the
resume will deliver. Copies are read through Karmada's cluster proxy, with your rights. Where that
fails, the edits that are saved on Karmada stand in, with their age.

The exit code is 1 if anything differs, or is unknown.`,
		Example: `  holdfast diff configmap/app -n shop
  holdfast diff deploy web --cluster member1`,
	}
	cmd.RunE = addSelection(cmd).addCluster(cmd, "compare this cluster only").run(diff)
	return cmd
}

func diff(j job) error {
	o, copies, err := j.one()
	if err != nil {
		return err
	}
	var findings error
	var edited, resumed groups
	for _, c := range copies {
		if c.IsNew() {
			continue
		}
		if !j.explain(c) {
			findings = errFindings
		}
		if !c.Missing() {
			edited.add(c.Cluster(), "", interpreter.Diff(c.Manifest, c.Member))
		}
	}
	pendings, err := fleet.Pendings(j.Context(), j.client, o, copies, j.selection.Cluster)
	for _, p := range pendings {
		resumed.add(p.Cluster, p.Summary, p.Edits)
	}
	painter := term.NewPainter(j.OutOrStdout())
	edited.print(painter, o.Template, "in", "template", "member")
	resumed.print(painter, o.Template, "at the resume, in", "held", "resumed")
	if len(edited)+len(resumed) > 0 {
		findings = errFindings
	}
	return cmp.Or(err, findings)
}

// groups are the clusters that have the same difference.
type groups []group

type group struct {
	clusters []string
	summary  string
	edits    []interpreter.Edit
}

func (g *groups) add(cluster, summary string, edits []interpreter.Edit) {
	if summary == "" && len(edits) == 0 {
		return
	}
	i := slices.IndexFunc(*g, func(other group) bool {
		return other.summary == summary && slices.EqualFunc(other.edits, edits, interpreter.Edit.Equal)
	})
	if i < 0 {
		i, *g = len(*g), append(*g, group{summary: summary, edits: edits})
	}
	(*g)[i].clusters = append((*g)[i].clusters, cluster)
}

func (g groups) print(p term.Painter, t karmada.Template, where, from, to string) {
	for _, one := range g {
		p.Line(term.Bold, strings.TrimSuffix(fmt.Sprintf("# %s %s %s: %s", shortName(t), where, strings.Join(one.clusters, ", "), one.summary), ": "))
		for _, edit := range one.edits {
			printEdit(p, t, edit, from, to)
		}
	}
}

func printEdit(p term.Painter, t karmada.Template, edit interpreter.Edit, from, to string) {
	label := func(side string, value tree.Value) string {
		if !value.Exists() {
			return "/dev/null"
		}
		return side + "/" + strings.TrimPrefix(edit.Name(), "/")
	}
	p.Line(term.Bold, "--- "+label(from, edit.Template))
	p.Line(term.Bold, "+++ "+label(to, edit.Member))
	before, after := shown(t, edit, edit.Template, from), shown(t, edit, edit.Member, to)
	if !strings.Contains(before+after, "\n") { // A plain value is one line, and lacks no newline.
		before, after = asLine(before, edit.Template), asLine(after, edit.Member)
	}
	colours := map[byte]term.Colour{'-': term.Red, '+': term.Green, '@': term.Cyan}
	for i, line := range slices.Collect(strings.Lines(udiff.Unified("", "", before, after))) {
		if i >= 2 { // After its own header.
			p.Line(colours[line[0]], strings.TrimSuffix(line, "\n"))
		}
	}
}

func asLine(text string, value tree.Value) string {
	if value.Exists() {
		return text + "\n"
	}
	return ""
}

// shown returns the text that stands for one side's value.
func shown(t karmada.Template, edit interpreter.Edit, value tree.Value, side string) string {
	switch {
	case !value.Exists():
		return ""
	case interpreter.IsSecret(t.GroupVersionKind()) && edit.Path[0] != "metadata":
		return hidden + " " + side
	case edit.Path[0] == "binaryData":
		return fmt.Sprintf("(binary, about %d bytes) %s", len(value.Text())*3/4, side)
	case value.Kind() == tree.String:
		return value.Text()
	default:
		var text strings.Builder
		_ = printData(&text, "yaml", value) // It has been parsed, so it can be written.
		return text.String()
	}
}
