package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"holdfast.dev/holdfast/cmd/holdfast/internal/fleet"
	"holdfast.dev/holdfast/cmd/holdfast/internal/term"
	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/interpreter"
)

func newStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [OBJECT]",
		Short: "Show edits, conflicts, pauses and stuck copies in each cluster",
		Long: `Show edits, conflicts, pauses and stuck copies in each cluster, from the control plane alone.

An edited key is marked ~ if it is changed, + if added and - if deleted; ? means that only diff can tell.
The exit code is 1 if any copy
has edits, is stuck, or waits for a change.`,
		Example: `  holdfast status -A
  holdfast status -n shop -l tier=web --cluster member1
  holdfast status configmap/app -o wide`,
	}
	flags := addSelection(cmd).addMany(cmd).addCluster(cmd, "show this cluster only")
	output := cmd.Flags().StringP("output", "o", "", "wide, json or yaml")
	cmd.PreRunE = func(*cobra.Command, []string) error { return checkOutput(*output, "wide", "json", "yaml") }
	cmd.RunE = flags.run(func(j job) error {
		report, err := fleet.Status(j.Context(), j.client, j.selection, j.progress.Show)
		if j.progress.Clear(); err != nil {
			return err
		}
		for _, gap := range report.Gaps {
			note(cmd, "%s", gap)
		}
		switch {
		case *output == "json" || *output == "yaml":
			err = printData(cmd.OutOrStdout(), *output, list[fleet.Row]{append([]fleet.Row{}, report.Rows...)})
		case len(report.Rows) == 0:
			note(cmd, "No opted-in, paused or stuck objects found.")
		default:
			err = term.Table(cmd.OutOrStdout(), statusTable(report.Rows, flags.allNamespaces, *output == "wide"))
		}
		if err == nil && slices.ContainsFunc(report.Rows, fleet.Row.NeedsAttention) {
			return errFindings
		}
		return err
	})
	return cmd
}

func shortName(t karmada.Template) string { return strings.ToLower(t.Kind) + "/" + t.Name }

func statusTable(rows []fleet.Row, withNamespace, wide bool) [][]string {
	few, longest := 3, 100
	if wide {
		few, longest = math.MaxInt, math.MaxInt
	}
	table := [][]string{{"NAMESPACE", "OBJECT", "CLUSTER", "EDITS", "CONFLICTS", "PAUSED", "WAITING", "NOTE"}}
	for _, r := range rows {
		var edits, conflicts []string
		for i, keys := range [][]string{r.Changed, r.Added, r.Deleted} {
			for _, key := range keys {
				edits = append(edits, "~+-"[i:i+1]+key)
			}
		}
		for _, c := range r.Conflicts {
			conflicts = append(conflicts, c.Places()...)
		}
		cells := []string{r.Namespace, shortName(r.Template), r.Cluster, keyList(edits, r.Omitted, few), keyList(conflicts, r.OmittedConflicts, few), "", "", ""}
		if r.Unreported {
			cells[3] = strings.TrimPrefix(cells[3]+",?", ",")
		}
		if r.Pause != nil {
			if cells[5], cells[6] = "yes", r.Pause.Waiting; !r.Pause.Until.IsZero() {
				cells[5] = "until " + r.Pause.Until.UTC().Format(time.RFC3339)
			}
		}
		if cells[7] = strings.Join(notesOn(r), "; "); len([]rune(cells[7])) > longest {
			cells[7] = string([]rune(cells[7])[:longest]) + "..."
		}
		for i := range cells {
			cells[i] = cmp.Or(cells[i], "-")
		}
		table = append(table, cells)
	}
	for i := range table {
		if !withNamespace {
			table[i] = table[i][1:]
		}
	}
	return table
}

func keyList(keys []string, omitted, few int) string {
	shown := keys[:min(len(keys), few)]
	if more := omitted + len(keys) - len(shown); more > 0 {
		shown = append(slices.Clip(shown), fmt.Sprintf("(%d more)", more))
	}
	return strings.Join(shown, ",")
}

func notesOn(r fleet.Row) (notes []string) {
	if r.Stuck != nil {
		notes = append(notes, fmt.Sprintf("stuck (%s): %s", r.Stuck.Cause, strings.TrimPrefix(r.Stuck.Message, r.Template.String()+": ")))
	} else if r.Immutable {
		notes = append(notes, "immutable")
	}
	if r.Pause != nil && r.Pause.Reason != "" {
		notes = append(notes, r.Pause.Reason)
	}
	switch r.MemberOptIn {
	case interpreter.OptInActive:
		notes = append(notes, "opted in by the member")
	case interpreter.OptInIgnored:
		notes = append(notes, "the member's own annotation is ignored; see --allow-member-opt-in")
	}
	if r.WholeKeys != nil {
		notes = append(notes, "merged as whole keys: "+strings.Join(r.WholeKeys, ","))
	}
	return notes
}
