package preview

import (
	"context"
	"strings"

	"k8s.io/client-go/rest"
)

// Warnings is the handler that the client of [Run] needs. An API server only warns of a field that it
// drops, and kubectl apply refuses such a file.
type Warnings struct{}

// unknownFieldsKey has, in a context, the *[]string that takes those warnings.
type unknownFieldsKey struct{}

// HandleWarningHeaderWithContext logs all other warnings.
func (Warnings) HandleWarningHeaderWithContext(ctx context.Context, code int, agent, text string) {
	if fields, wanted := ctx.Value(unknownFieldsKey{}).(*[]string); wanted && strings.HasPrefix(text, "unknown field ") {
		*fields = append(*fields, text)
	} else {
		rest.WarningLogger{}.HandleWarningHeaderWithContext(ctx, code, agent, text)
	}
}
