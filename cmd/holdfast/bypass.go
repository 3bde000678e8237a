package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"holdfast.dev/holdfast/cmd/holdfast/internal/bypass"
	"holdfast.dev/holdfast/cmd/holdfast/internal/doctor"
	"holdfast.dev/holdfast/cmd/holdfast/internal/term"
	"holdfast.dev/holdfast/internal/karmada"
)

func newBypass() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bypass",
		Short: "While the server is down, let everything flow that Holdfast does not keep or hold",
		Long: `While the server is down, let everything flow that Holdfast does not keep or hold.

Objects that are opted in, paused, under a hot-fix or selected by a hook go on waiting, and lose nothing.
A server that becomes ready ends the bypass. Run this again after you add a script or a Pause, or change a match.yaml.
The exit code is 1 if all objects of some kind go on waiting.`,
		Example: `  holdfast bypass
  holdfast bypass --end`,
		Args: cobra.NoArgs,
	}
	connection := addServerConnection(cmd)
	end := cmd.Flags().Bool("end", false, "have Karmada ask the server again")
	dryRun := cmd.Flags().Bool("dry-run", false, "only show what would flow; the server may be up")
	cmd.MarkFlagsMutuallyExclusive("end", "dry-run")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := connection.client(cmd.Context())
		if err != nil {
			return err
		}
		if *end {
			return endBypass(cmd, client, connection.serverNamespace())
		}
		return startBypass(cmd, client, connection.serverNamespace(), *dryRun)
	}
	return cmd
}

func startBypass(cmd *cobra.Command, client *karmada.Client, namespace string, dryRun bool) error {
	plan, err := bypass.Prepare(cmd.Context(), client, namespace)
	if err != nil {
		return err
	}
	outcome := "Nothing was changed (dry run)."
	if !dryRun {
		if answers, err := doctor.ServerAnswers(cmd.Context(), client, namespace); err != nil {
			return fmt.Errorf("cannot tell whether the server is down: %w", err)
		} else if answers {
			return errors.New("the server answers, so there is nothing to bypass; holdfast doctor says what else may be wrong")
		}
		if err := plan.Start(cmd.Context()); err != nil {
			return err
		}
		outcome = "The bypass is in force until a server becomes ready, or until holdfast bypass --end."
	}
	rows := [][]string{{"KIND", "UPDATES", "DETAIL"}}
	for _, kind := range plan.Kinds {
		updates := "flow"
		if kind.AllWait {
			updates = "ALL WAIT"
		}
		rows = append(rows, []string{kind.Name, updates, kind.Detail})
	}
	if err := term.Table(cmd.OutOrStdout(), rows); err != nil {
		return err
	}
	note(cmd, "%s", outcome)
	if slices.ContainsFunc(plan.Kinds, func(k bypass.Kind) bool { return k.AllWait }) {
		return errFindings
	}
	return nil
}

func endBypass(cmd *cobra.Command, client *karmada.Client, namespace string) error {
	found, err := bypass.End(cmd.Context(), client)
	if err != nil {
		return err
	} else if !found {
		fmt.Fprintln(cmd.OutOrStdout(), "There is no bypass")
		return nil
	}
	fmt.Fprintln(cmd.OutOrStdout(), "The bypass has ended")
	if answers, err := doctor.ServerAnswers(cmd.Context(), client, namespace); err != nil {
		return fmt.Errorf("cannot tell whether the server is up: %w", err)
	} else if !answers {
		note(cmd, "No server answers, so every update of a registered kind waits again.")
		return nil
	}
	return bypass.Resume(cmd.Context(), client)
}
