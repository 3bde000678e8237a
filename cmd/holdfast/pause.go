package main

import (
	"errors"
	"fmt"
	"time"

	"holdfast.dev/holdfast/internal/karmada"

	"github.com/spf13/cobra"

	"holdfast.dev/holdfast/cmd/holdfast/internal/fleet"
	"holdfast.dev/holdfast/cmd/holdfast/internal/term"
	"holdfast.dev/holdfast/interpreter"
)

func newPause() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pause (OBJECT | [KIND] -l SELECTOR)",
		Short: "Pause all changes to an object",
		Long:  "Pause all changes to an object, its overrides and its placement. It returns once the object's Works are held.",
		Example: `  holdfast pause deploy/web -n shop --reason "moving to the new policies"
  holdfast pause -n shop -l tier=web --for 30m`,
	}
	flags := addSelection(cmd).addMany(cmd)
	length := cmd.Flags().Duration("for", 0, "resume by itself after this long")
	reason := cmd.Flags().String("reason", "", "shown wherever the pause is")
	cmd.RunE = flags.run(func(j job) error {
		pause, done := interpreter.Pause{Paused: true, Reason: *reason}, "paused"
		if cmd.Flags().Changed("for") {
			if *length <= 0 {
				return fmt.Errorf("--for: got %s, want a time such as 30m", *length)
			}
			pause.Until = time.Now().Add(*length + time.Second - 1).Truncate(time.Second)
			done += " until " + pause.Until.UTC().Format(time.RFC3339)
		}
		objects, err := setPause(j, pause, done)
		if err != nil {
			return err
		}
		timeout := 5*time.Second + time.Duration(len(objects))*200*time.Millisecond
		late, err := fleet.Await(j.Context(), j.client, objects, true, timeout, j.progress.Show)
		if j.progress.Clear(); err != nil {
			note(cmd, "cannot see whether the Works are held: %v", err)
		} else if late != nil {
			note(cmd, "Not held yet: %s. Unless an override releases them, run holdfast doctor before you change anything.", fleet.Summary(late, 5))
			// While Holdfast is registered, the pause reaches the Works with the next change anyway.
			if registered, err := karmada.Find[struct{}](j.Context(), j.client, karmada.Ref{Resource: karmada.MutatingWebhooks, Name: karmada.Name}); registered == nil && err == nil {
				note(cmd, "Holdfast is not registered, so nothing is held.")
				return errFindings
			}
		}
		return nil
	})
	return cmd
}

func newResume() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume (OBJECT | [KIND] -l SELECTOR)",
		Short: "End a pause, and deliver the latest state",
		Example: `  holdfast resume deploy/web -n shop --wait
  holdfast resume -n shop -l tier=web`,
	}
	flags := addSelection(cmd).addMany(cmd)
	wait := cmd.Flags().Bool("wait", false, "return once every Work is released and applied")
	timeout := cmd.Flags().Duration("timeout", 2*time.Minute, "how long to wait")
	cmd.RunE = flags.run(func(j job) error {
		objects, err := setPause(j, interpreter.Pause{}, "resumed")
		for _, o := range objects {
			if !o.HasPolicy() {
				note(cmd, "%s: no policy is left to deliver it; clusters that have it get its present state, and no later change", shortName(o.Template))
			}
		}
		if err != nil || !*wait {
			return err
		}
		late, err := fleet.Await(j.Context(), j.client, objects, false, *timeout, j.progress.Show)
		if j.progress.Clear(); late != nil {
			note(cmd, "Still held or not applied after %s: %s. A script or an override may pause them; see holdfast status.", *timeout, fleet.Summary(late, 5))
			return errFindings
		}
		return err
	})
	return cmd
}

// setPause continues after a failure, so that one bad object does not leave the rest unchanged.
func setPause(j job, pause interpreter.Pause, done string) (changed []fleet.Object, failures error) {
	if j.selection.Name == "" && j.selection.Labels == "" {
		return nil, errors.New("name an object, as configmap/NAME or cm NAME, or select some with -l")
	}
	objects, err := j.objects()
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 {
		return nil, fmt.Errorf("no object has the labels %s", j.selection.Labels)
	}
	for _, o := range objects {
		if j.selection.Name == "" && o.IsPausedBeyond(j.Context(), pause) {
			note(j.Command, "%s is paused for longer already, and stays so; name it to shorten that", shortName(o.Template))
			continue
		}
		if err := o.SetPause(j.Context(), j.client, pause); err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		changed = append(changed, o)
		fmt.Fprintln(j.OutOrStdout(), term.Escape(shortName(o.Template), ""), done)
	}
	return changed, errors.Join(failures, fleet.Wake(j.Context(), j.client, changed))
}
