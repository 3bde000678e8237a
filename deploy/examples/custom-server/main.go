// Custom-server is the Holdfast server with one more hook.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"holdfast.dev/holdfast/webhook/serve"
)

func main() {
	root := &cobra.Command{Use: "custom-server", SilenceUsage: true}
	root.AddCommand(serve.Command(keepResources))
	if root.Execute() != nil {
		os.Exit(2)
	}
}
