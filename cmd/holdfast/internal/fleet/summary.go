package fleet

import (
	"fmt"
	"strings"
)

// Summary joins the first few items, and counts the rest.
func Summary(items []string, few int) string {
	if len(items) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), len(items)-few)
	}
	return strings.Join(items, ", ")
}
