package tree

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	pointerEscaper   = strings.NewReplacer("~", "~0", "/", "~1")
	pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")
	badTilde         = regexp.MustCompile(`~([^01]|$)`)
)

// Pointer returns a path as an RFC 6901 JSON pointer.
func Pointer(path []string) string {
	var pointer strings.Builder
	for _, name := range path {
		pointer.WriteString("/" + pointerEscaper.Replace(name))
	}
	return pointer.String()
}

// ParsePointer is the inverse of [Pointer]. Within a selector a slash may also stand for itself, as in
// /volumeMounts/[mountPath=/data]/readOnly.
func ParsePointer(pointer string) ([]string, error) {
	if pointer != "" && pointer[0] != '/' || badTilde.MatchString(pointer) {
		return nil, fmt.Errorf("got %.80q, want a JSON pointer such as /spec/replicas", pointer)
	}
	var path []string
	for steps := strings.Split(pointer, "/")[1:]; len(steps) > 0; {
		n := 1
		if strings.HasPrefix(steps[0], "[") && !strings.Contains(steps[0], "]") {
			for i, step := range steps {
				if strings.HasSuffix(step, "]") {
					n = i + 1
					break
				}
			}
		}
		path, steps = append(path, pointerUnescaper.Replace(strings.Join(steps[:n], "/"))), steps[n:]
	}
	return path, nil
}

// IsSelector reports whether a step names a list item by its fields, as [name=app] and
// [port=53][protocol=UDP] do. In a list, such a step leads to the first item that [Value.Matches] it.
func IsSelector(step string) bool {
	if len(step) < len("[k=]") || step[0] != '[' || step[len(step)-1] != ']' {
		return false
	}
	for condition := range strings.SplitSeq(step[1:len(step)-1], "][") {
		if strings.IndexByte(condition, '=') < 1 {
			return false
		}
	}
	return true
}

// Matches reports whether v has the fields that a selector asks for. An item without a protocol
// has TCP, as it does in Kubernetes' lists of ports.
func (v Value) Matches(selector string) bool {
	if v.kind != Map || !IsSelector(selector) {
		return false
	}
	for condition := range strings.SplitSeq(selector[1:len(selector)-1], "][") {
		name, wanted, _ := strings.Cut(condition, "=")
		field := v.Get(name)
		text := field.Text()
		if field.kind == Number || field.kind == Bool {
			text = string(field.raw)
		}
		if (text != wanted || field.kind == Map || field.kind == List) && (field.Exists() || condition != "protocol=TCP") {
			return false
		}
	}
	return true
}

// Resolve returns path with the position of an item in place of each selector, and whether v has
// anything there. From the first step that leads nowhere, the steps stay as they are.
func (v Value) Resolve(path []string) ([]string, bool) {
	resolved := append([]string(nil), path...)
	for depth, step := range path {
		v = v.opened()
		i, found := find(v.kind, v.children, step)
		if !found {
			return resolved, false
		}
		if v.kind == List {
			resolved[depth] = strconv.Itoa(i)
		}
		v = v.children[i].value
	}
	return resolved, v.Exists()
}
