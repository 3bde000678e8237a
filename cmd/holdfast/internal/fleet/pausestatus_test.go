package fleet

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"holdfast.dev/holdfast/internal/karmada"
	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter"
)

func TestRowTellsHowFarAPauseHolds(t *testing.T) {
	labelled := func(value string) interpreter.Object {
		o, err := interpreter.ParseObject([]byte(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"shop","name":"app","labels":{"work.karmada.io/paused":"` + value + `"}}}`))
		require.NoError(t, err)
		return o
	}
	overridden := &Copy{Work: &karmada.Work{}, Manifest: labelled("false")}
	overridden.Work.Annotations = map[string]string{karmadakeys.AppliedOverrides: `[{"path":"/metadata/labels/work.karmada.io~1paused"}]`}
	wide := &karmada.Pause{}
	wide.Namespace, wide.Name = "shop", "freeze"
	now := time.Now()
	for name, test := range map[string]struct {
		label    string
		resource *karmada.Pause
		marks    marks
		work     *Copy
		blind    bool
		want     *Pause
	}{
		"held":                     {label: "true", marks: marks{held: &karmada.Mark{}}, want: &Pause{}},
		"unmarked":                 {label: "true", work: &Copy{Work: &karmada.Work{}, Manifest: labelled("false")}, want: &Pause{State: NotHeld}},
		"released":                 {label: "true", work: overridden},
		"not released from a wide": {label: "true", resource: wide, work: overridden, want: &Pause{State: NotHeld}},
		"unreadable":               {label: "true", blind: true, want: &Pause{State: Unknown}},
		"problem":                  {label: "true", marks: marks{held: &karmada.Mark{New: true, Problem: "conflict"}}, want: &Pause{Waiting: "creation", Problem: "conflict"}},
		"failover":                 {label: "true", marks: marks{removal: &karmada.Mark{Frozen: true, Failover: true, Since: now}}, want: &Pause{Waiting: "removal", Failover: true}},
		"resumed removal":          {label: "false", marks: marks{held: &karmada.Mark{}, removal: &karmada.Mark{Frozen: true, Since: now}}, want: &Pause{Waiting: "removal", State: AwaitsReplacement}},
		"dependency":               {label: "false", marks: marks{removal: &karmada.Mark{Since: now}, needed: true}, want: &Pause{Waiting: "removal", State: Needed}},
	} {
		t.Run(name, func(t *testing.T) {
			template := labelled(test.label)
			o := Object{karmada.TemplateOf(template), &template, &karmada.Binding{}}
			view := pauseView{
				pauses: &Pauses{}, blind: test.blind,
				held:     map[karmada.Ref]map[string]marks{o.bindingRef(): {"member1": test.marks}},
				unmarked: map[karmada.Ref]map[string]*Copy{o.bindingRef(): {"member1": test.work}},
			}
			if test.resource != nil {
				view.pauses.byBinding = map[karmada.Ref][]*karmada.Pause{test.resource.Binding(): {test.resource}}
			}
			row := Row{Cluster: "member1"}
			view.fill(t.Context(), o, &row)
			assert.Equal(t, test.want, row.Pause)
			assert.Equal(t, test.want == nil, row.Released)
		})
	}
}
