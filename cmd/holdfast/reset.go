package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"holdfast.dev/holdfast/cmd/holdfast/internal/fleet"
	"holdfast.dev/holdfast/cmd/holdfast/internal/term"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

type resetFlags struct {
	keys        []string
	dryRun, yes bool
}

func newReset() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reset OBJECT --cluster CLUSTER",
		Short: "Give up a member's edits",
		Long: `Give up a member's edits, so that its copy follows the template again. It shows what will be lost and asks
first. If one of those keys is edited again meanwhile, nothing is reset. Where the cluster proxy cannot
reach the cluster, the server makes the change.`,
		Example: `  holdfast reset configmap/app -n shop --cluster member1
  holdfast reset cm app --cluster member1 --key level --yes
  holdfast reset deploy/web --cluster member1 --key '/spec/template/spec/containers/[name=app]/image'`,
	}
	var f resetFlags
	cmd.RunE = addSelection(cmd).addCluster(cmd, "the cluster whose copy is reset").run(f.reset)
	cmd.Flags().StringArrayVar(&f.keys, "key", nil, "reset only this key or field; may be repeated")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "only show what would be lost")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	cobra.CheckErr(cmd.MarkFlagRequired("cluster"))
	return cmd
}

func (f *resetFlags) reset(j job) error {
	o, c, err := j.writable()
	if err != nil {
		return err
	}
	edits := interpreter.MemberEdits(c.Manifest, c.Member)
	if c.Recalled != nil {
		for _, key := range c.Recalled.Valueless {
			edits = append(edits, interpreter.Edit{Path: key.Path})
		}
	}
	where := shortName(o.Template) + " in " + c.Cluster()
	if len(edits) == 0 && c.Recalled != nil && c.Recalled.Unknown != nil {
		return fmt.Errorf("the edits of %s are unknown; nothing was reset", where)
	}
	if edits, err = f.choose(edits); err != nil {
		return err
	} else if len(edits) == 0 {
		note(j.Command, "%s has no edits", where)
		return nil
	}
	lost := group{clusters: []string{c.Cluster()}}
	var unseen []string
	for _, edit := range edits {
		if edit.Template.Exists() || edit.Member.Exists() {
			lost.edits = append(lost.edits, interpreter.Edit{Path: edit.Path, Template: edit.Member, Member: edit.Template})
		} else {
			unseen = append(unseen, edit.Name())
		}
	}
	if unseen != nil {
		lost.summary = "whatever it has in " + strings.Join(unseen, ", ") + " is lost for good"
	}
	groups{lost}.print(term.NewPainter(j.OutOrStdout()), o.Template, "is reset in", "member", "template")
	if f.dryRun {
		note(j.Command, "Nothing was reset (dry run).")
		return nil
	}
	if !f.yes && !confirm(j.Command, "Give up these edits?") {
		return errors.New("nothing was reset; --yes goes ahead without asking")
	}
	if err := c.Reset(j.Context(), j.client, edits); err != nil {
		return fmt.Errorf("%s: %w", where, err)
	}
	if f.keys == nil && c.Recalled != nil && c.Recalled.MayHaveMore() {
		note(j.Command, "The saved edits of %s are reset, but it may have others.", where)
		return errFindings
	}
	fmt.Fprintln(j.OutOrStdout(), where, "reset")
	return nil
}

func (f *resetFlags) choose(edits []interpreter.Edit) ([]interpreter.Edit, error) {
	var names []string
	for _, edit := range edits {
		names = append(names, edit.Name())
	}
	for i, key := range f.keys {
		if path, err := tree.ParsePointer(key); err == nil && len(path) > 0 { // A selector may have plain slashes.
			key = interpreter.Edit{Path: path}.Name()
			f.keys[i] = key
		}
		if !slices.Contains(names, key) {
			return nil, fmt.Errorf("--key: %q is not edited; the edits are: %s", key, cmp.Or(fleet.Summary(names, 10), "none"))
		}
	}
	return slices.DeleteFunc(edits, func(e interpreter.Edit) bool { return f.keys != nil && !slices.Contains(f.keys, e.Name()) }), nil
}

// confirm takes an interrupt, or the end of the input, for no.
func confirm(cmd *cobra.Command, question string) bool {
	fmt.Fprint(cmd.ErrOrStderr(), question, " [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return word == "y" || word == "yes"
	case <-cmd.Context().Done():
		return false
	}
}
