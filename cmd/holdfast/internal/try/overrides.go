package try

import (
	"slices"

	"holdfast.dev/holdfast/internal/karmadakeys"
	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/hooktest"
)

// signOfOverride says why a live copy seems to be made from more than its template. Karmada names the
// policies on the Work only, but the copy shows what was delivered: it can be held against --base, or
// against the hub's last-applied-configuration, which travels with it.
func (c Case) signOfOverride() string {
	if _, isLive := c.Member.Annotation(karmadakeys.WorkName); !isLive {
		return ""
	}
	record, _ := c.Member.TemplateAnnotation(karmadakeys.LastApplied)
	earlier, err := interpreter.ParseObject([]byte(record))
	if c.Base != nil {
		earlier = *c.Base
	} else if err != nil {
		earlier = c.Template
	}
	place := deliveredBeyond(earlier, c.Member)
	switch {
	case place == "":
		return ""
	case c.Base == nil && err != nil:
		return "Karmada delivered " + place + " otherwise than the template has it. Unless that is your change, it comes from an OverridePolicy"
	default:
		return "Karmada delivered " + place + " otherwise than the earlier template had it. That points to an OverridePolicy"
	}
}

// deliveredBeyond names a place in which a copy differs from a template, although the member has not edited it.
func deliveredBeyond(template, member interpreter.Object) string {
	edits, tracked := interpreter.EditsSinceBase(member)
	if !tracked {
		return ""
	}
	if template.Get("stringData").Exists() { // Its data is not all that such a Secret had.
		template = template.With(member.Get("data"), "data")
	}
	for _, difference := range interpreter.Diff(hooktest.Manifest(template, ""), member) {
		if !slices.ContainsFunc(edits, func(e interpreter.Edit) bool {
			n := min(len(e.Path), len(difference.Path))
			return slices.Equal(e.Path[:n], difference.Path[:n])
		}) {
			return difference.Name()
		}
	}
	if _, optedIn := member.TemplateAnnotation(interpreter.AnnotationRetain); optedIn && !interpreter.OptsIn(template) {
		return interpreter.AnnotationRetain
	}
	return ""
}
