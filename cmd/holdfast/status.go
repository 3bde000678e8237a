package main

import (
	"cmp"
	"errors"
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
		Use:   "status [OBJECT | ns/NAME | cluster/NAME]",
		Short: "Show edits, conflicts, pauses and stuck copies in each cluster",
		Long: `Show edits, conflicts, pauses and stuck copies in each cluster, from the control plane alone.

An edited key is marked ~ if it is changed, + if added and - if deleted; ? means that only diff can tell.
The exit code is 1 if any copy has edits, is stuck, waits for a change, is paused but not held,
or is opted in although its kind is not registered.`,
		Example: `  holdfast status -A
  holdfast status -n shop -l tier=web --cluster member1
  holdfast status configmap/app -o wide`,
	}
	flags := addSelection(cmd).addMany(cmd).addCluster(cmd, "show this cluster only")
	output := cmd.Flags().StringP("output", "o", "", "wide, json or yaml")
	gate := addGate(cmd)
	cmd.PreRunE = func(*cobra.Command, []string) error { return checkOutput(*output, "wide", "json", "yaml") }
	cmd.RunE = flags.run(func(j job) error {
		selection, err := widened(j)
		if err != nil {
			return err
		}
		report, err := fleet.Status(j.Context(), j.client, selection, j.progress.Show)
		if j.progress.Clear(); err != nil {
			return err
		}
		for _, gap := range report.Gaps {
			note(cmd, "%s", gap)
		}
		if report.Idle != nil {
			note(cmd, "Pauses that cover no copy now: %s", fleet.Describe(report.Idle, 10))
		}
		switch {
		case *output == "json" || *output == "yaml":
			err = printData(cmd.OutOrStdout(), *output, list[fleet.Row]{append([]fleet.Row{}, report.Rows...)})
		case len(report.Rows) == 0:
			note(cmd, "No opted-in, paused or stuck objects found.")
		default:
			err = term.Table(cmd.OutOrStdout(), statusTable(report.Rows, flags.allNamespaces || j.selection.IsWide() && selection.Namespace == "", *output == "wide"))
		}
		if err != nil {
			return err
		}
		return gate.judgeStatus(j, selection, report)
	})
	return cmd
}

// widened turns ns/NAME and cluster/NAME into all that is propagated from or to there.
func widened(j job) (fleet.Selection, error) {
	s := j.selection
	switch {
	case !s.IsWide():
		return s, nil
	case s.Name == "":
		return s, errors.New("name one, as ns/NAME or cluster/NAME, or use -A for all")
	case s.Kind.GroupKind() == fleet.ClusterKind && s.Cluster != "":
		return s, errors.New("--cluster does not go with cluster/NAME")
	}
	template := karmada.Template{APIVersion: s.Kind.GroupVersion().String(), Kind: s.Kind.Kind, Name: s.Name}
	if found, err := j.client.LiveTemplate(j.Context(), template); found == nil && err == nil {
		return s, fleet.NotFound(s)
	}
	if s.Kind.GroupKind() == fleet.NamespaceKind {
		return fleet.Selection{Namespace: s.Name, Labels: s.Labels, Cluster: s.Cluster}, nil
	}
	return fleet.Selection{Namespace: j.Flag("namespace").Value.String(), Labels: s.Labels, Cluster: s.Name}, nil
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
		cells[5], cells[6] = pauseCells(r)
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

// pauseCells returns the columns PAUSED and WAITING.
func pauseCells(r fleet.Row) (paused, waiting string) {
	if r.Released {
		return "released", ""
	} else if r.Pause == nil {
		return "", ""
	}
	if waiting = r.Pause.Waiting; r.Pause.Failover {
		waiting = "failover"
	}
	switch {
	case r.Pause.State == fleet.NotHeld:
		return "not held", waiting
	case r.Pause.State == fleet.Unknown:
		return "unconfirmed", "?"
	case r.Pause.State != "":
		return "", waiting
	case r.Pause.Until.IsZero():
		return "yes", waiting
	default:
		return "until " + r.Pause.Until.UTC().Format(time.RFC3339), waiting
	}
}

func pauseNotes(r fleet.Row) (notes []string) {
	if r.Pause == nil {
		return nil
	}
	switch r.Pause.State {
	case fleet.NotHeld:
		notes = append(notes, "its Work has no mark; see holdfast doctor")
	case fleet.AwaitsReplacement:
		return []string{"stays until it is replaced: " + r.Pause.Reason}
	case fleet.Needed:
		notes = append(notes, "stays for a paused workload")
	case fleet.Unknown:
	}
	if r.Pause.Problem != "" {
		notes = append(notes, "cannot move: "+r.Pause.Problem)
	}
	if len(r.Pauses) == 0 && r.Pause.Reason != "" {
		notes = append(notes, r.Pause.Reason)
	}
	for _, p := range r.Pauses {
		text := p.Reason
		if text == "" && (len(r.Pauses) > 1 || p.Source != "template") {
			text = p.Source + ", no reason"
		}
		if p.AllowMoves {
			text += " (moves allowed)"
		}
		if text != "" && !slices.Contains(notes, text) {
			notes = append(notes, text)
		}
	}
	return notes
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
	if r.Hotfix != nil {
		notes = append(notes, r.Hotfix.String())
	}
	if r.NotKept {
		notes = append(notes, karmada.WhyNotKept(r.GroupVersionKind()))
	}
	if r.TooLargeToSave {
		notes = append(notes, "the edit is too large to save")
	}
	if r.WaitingEdits != nil {
		notes = append(notes, "edits wait for the cluster to return: "+fleet.Summary(r.WaitingEdits, 3))
	}
	notes = append(notes, pauseNotes(r)...)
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
