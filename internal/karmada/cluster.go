package karmada

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Cluster is a member, as far as it tells whether it reports to Karmada.
type Cluster struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// Readiness returns the condition Ready, or nil.
func (c *Cluster) Readiness() *metav1.Condition {
	return meta.FindStatusCondition(c.Status.Conditions, "Ready")
}

// IsReady reports whether that condition is true.
func (c *Cluster) IsReady() bool {
	ready := c.Readiness()
	return ready != nil && ready.Status == metav1.ConditionTrue
}
