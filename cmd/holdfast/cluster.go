package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/pflag"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"holdfast.dev/holdfast/cmd/holdfast/internal/preview"
	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/webhook"
)

// connection has kubectl's flags for reaching the Karmada API server.
type connection struct {
	*genericclioptions.ConfigFlags
}

func addConnection(cmd *cobra.Command) connection {
	c := connection{genericclioptions.NewConfigFlags(true)}
	c.ClusterName = nil // Here, --cluster names a member.
	c.AddFlags(cmd.Flags())
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace"}, flag.Name)
	})
	return c
}

func (c connection) client(ctx context.Context) (*karmada.Client, error) {
	config, err := c.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1 // The commands limit their own concurrency.
	config.WarningHandlerWithContext = preview.Warnings{}
	client, err := karmada.NewClient(config)
	if err != nil {
		return nil, err
	}
	return client, client.Check(ctx)
}

// addServerConnection is for commands that are about the server, whose namespace is not the context's.
func addServerConnection(cmd *cobra.Command) connection {
	c := addConnection(cmd)
	cmd.Flags().Lookup("namespace").Usage = "the server's --namespace on Karmada (default " + webhook.Defaults().Namespace + ")"
	return c
}

func (c connection) serverNamespace() string {
	return cmp.Or(*c.Namespace, webhook.Defaults().Namespace)
}
