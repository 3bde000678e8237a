package karmada

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Check makes sure that the client reaches a Karmada API server, and says what is wrong if not.
func (c *Client) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	err := c.rest.Get().AbsPath(Ref{Resource: Works}.path()).Do(ctx).Error()
	switch {
	case err == nil:
		return nil
	case apierrors.IsNotFound(err):
		return fmt.Errorf("the API server at %s is not Karmada's: it does not serve %s; use the kubeconfig of the Karmada API server, not that of the host cluster or a member",
			c.config.Host, Works.GroupVersion())
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		return fmt.Errorf("the API server at %s rejects the kubeconfig's credentials; they may have expired or be another cluster's: %w", c.config.Host, err)
	default:
		return fmt.Errorf("cannot reach Karmada at %s: %w", c.config.Host, err)
	}
}
