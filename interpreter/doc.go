// Package interpreter decides what a member cluster gets: which of its edits stay, and whether an
// object is paused. It knows nothing of HTTP or clusters.
//
// A [RetainHook] or [PausedHook] makes one such decision, and a [Chain] runs those that apply to a
// kind. [Builtin] is the hook behind the holdfast.dev annotations. [Stamp] and [Hold] prepare the
// manifests that it later works from.
package interpreter

// What users write on a template. docs/annotations.md describes each key.
const (
	AnnotationRetain       = "holdfast.dev/retain"
	AnnotationRetainKeys   = "holdfast.dev/retain-keys"
	AnnotationRetainFields = "holdfast.dev/retain-fields"
	AnnotationOnConflict   = "holdfast.dev/on-conflict"
	AnnotationFormats      = "holdfast.dev/formats"
	AnnotationScript       = "holdfast.dev/script"
	AnnotationPausedUntil  = "holdfast.dev/paused-until"
	AnnotationPauseReason  = "holdfast.dev/pause-reason"
	LabelPaused            = "work.karmada.io/paused"
)

// What Holdfast writes on manifests and member copies. docs/formats.md specifies the values.
const (
	AnnotationBase      = "holdfast.dev/base"
	AnnotationBaseText  = "holdfast.dev/base-text"
	AnnotationConflicts = "holdfast.dev/conflicts"
)
