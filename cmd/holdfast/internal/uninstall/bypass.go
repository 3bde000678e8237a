package uninstall

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// findBypass adds a bypass to the objects. Left behind, it would have opted-in objects wait for ever.
func (p *Plan) findBypass(ctx context.Context) error {
	parts, err := p.client.Bypass(ctx)
	if apierrors.IsForbidden(err) { // The role of the first release lacks the right.
		const note = "This user may not look for a bypass. If there is one, end it with holdfast bypass --end."
		if !slices.Contains(p.Notes, note) {
			p.Notes = append(p.Notes, note)
		}
		return nil
	}
	for _, part := range parts {
		p.Objects = append(p.Objects, part.Ref())
	}
	return err
}
