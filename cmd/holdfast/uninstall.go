package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"holdfast.dev/holdfast/cmd/holdfast/internal/term"
	"holdfast.dev/holdfast/cmd/holdfast/internal/uninstall"
)

func newUninstall() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove all that Holdfast has made on Karmada",
		Long: `Remove all that Holdfast has made on Karmada. Scripts that users wrote or changed stay.

Without Holdfast, Karmada overwrites the kept edits and delivers what was held. While there are any,
this lists them, changes nothing and exits with 1, unless --force is given. So it does for saved edits
that wait for their cluster. Edits that have ended stay on Karmada, as MemberEdits, unless --force is given.`,
		Example: `  holdfast uninstall --dry-run
  holdfast uninstall`,
		Args: cobra.NoArgs,
	}
	connection := addServerConnection(cmd)
	force := cmd.Flags().Bool("force", false, "go ahead although edits are lost and pauses end, and delete the saved edits")
	dryRun := cmd.Flags().Bool("dry-run", false, "only show what would happen")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := connection.client(cmd.Context())
		if err != nil {
			return err
		}
		progress := term.NewProgress(cmd.ErrOrStderr())
		plan, err := uninstall.Survey(cmd.Context(), client, connection.serverNamespace(), progress.Show)
		if progress.Clear(); err != nil {
			return err
		}
		if err := printLosses(cmd, plan.Losses); err != nil {
			return err
		}
		for _, text := range plan.Notes {
			note(cmd, "%s", text)
		}
		if !*force {
			plan.KeepSavedEdits()
		}
		refused, steps := len(plan.Losses) > 0 && !*force, describe(plan, *dryRun)
		if !refused && !*dryRun {
			err = plan.Run(cmd.Context(), progress.Show)
			if progress.Clear(); err != nil {
				return err
			}
		}
		if !refused || *dryRun {
			fmt.Fprint(cmd.OutOrStdout(), steps)
		}
		if refused {
			note(cmd, "Nothing was removed. Export or reset these edits and end these pauses and hot-fixes, or pass --force.")
			return errFindings
		}
		return nil
	}
	return cmd
}

func printLosses(cmd *cobra.Command, losses []uninstall.Loss) error {
	if len(losses) == 0 {
		return nil
	}
	rows := [][]string{{"OBJECT", "CLUSTER", "WITHOUT HOLDFAST"}}
	for _, loss := range losses {
		rows = append(rows, []string{loss.Object, loss.Cluster, loss.What})
	}
	return term.Table(cmd.OutOrStdout(), rows)
}

func describe(plan *uninstall.Plan, dryRun bool) (lines string) {
	suffix := "\n"
	if dryRun {
		suffix = " (dry run)\n"
	}
	records := fmt.Sprintf(", with the saved edits of %d copies", plan.Records)
	for _, ref := range plan.Objects {
		lines += ref.String() + " deleted" + suffix
	}
	if plan.Works > 0 {
		lines += fmt.Sprint(plan.Works, " Works handed back to Karmada", suffix)
	}
	if plan.Bindings > 0 {
		lines += fmt.Sprint(plan.Bindings, " bindings handed back to Karmada", suffix)
	}
	for _, ref := range plan.Definitions {
		if lines += ref.String() + " deleted"; ref == uninstall.SavedEdits && plan.Records > 0 {
			lines += records
		}
		lines += suffix
	}
	if lines == "" {
		lines = "Holdfast is not installed\n"
	}
	if plan.Records > 0 && !slices.Contains(plan.Definitions, uninstall.SavedEdits) {
		lines += uninstall.SavedEdits.String() + " stays" + records + ": --force deletes them\n"
	}
	for _, ref := range plan.Scripts {
		lines += ref.String() + " stays: a user wrote or changed it\n"
	}
	return lines
}
