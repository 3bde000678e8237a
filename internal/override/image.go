package override

import (
	"fmt"
	"regexp"
	"strings"

	"holdfast.dev/holdfast/interpreter"
	"holdfast.dev/holdfast/interpreter/tree"
)

type imageOverrider struct {
	Predicate *struct {
		Path string `json:"path"`
	} `json:"predicate"`
	Component string `json:"component"`
	Operator  string `json:"operator"`
	Value     string `json:"value"`
}

const (
	tagPattern    = `\w[\w.-]{0,127}`
	digestPattern = `[A-Za-z][\w+.-]*:[[:xdigit:]]{32,}`
)

var (
	// imageParts gives the registry, the repository, the tag and the digest.
	imageParts = regexp.MustCompile(`^(?:(localhost|[^/\s]*[.:][^/\s]*)/)?((?:[A-Za-z\d-]+/)?[a-z\d][a-z\d._/-]*)(?::(` + tagPattern + `))?(?:@(` + digestPattern + `))?$`)
	isVersion  = regexp.MustCompile(`^(` + tagPattern + `|` + digestPattern + `)$`)
)

func (i imageOverrider) apply(o interpreter.Object) (interpreter.Object, error) {
	var paths [][]string
	if i.Predicate == nil {
		for _, container := range containers(o) {
			paths = append(paths, append(container, "image"))
		}
	} else if path, err := tree.ParsePointer(i.Predicate.Path); err == nil {
		paths = append(paths, path)
	} else {
		return o, err
	}
	for _, path := range paths {
		parts := imageParts.FindStringSubmatch(o.Get(path...).Text())
		if parts == nil {
			return o, fmt.Errorf("%s is no image's name", tree.Pointer(path))
		}
		registry, name, version := parts[1], parts[2], parts[3]
		if version == "" { // Beside a tag, Karmada drops the digest.
			version = parts[4]
		}
		switch i.Component {
		case "Registry":
			registry = i.changed(registry)
		case "Repository":
			name = i.changed(name)
		case "Tag":
			if next := i.changed(version); i.Operator == remove || isVersion.MatchString(next) {
				version = next
			}
		default:
			return o, fmt.Errorf("component: got %q, want Registry, Repository or Tag", i.Component)
		}
		if registry != "" {
			name = registry + "/" + name
		}
		if strings.Contains(version, ":") {
			name += "@" + version
		} else if version != "" {
			name += ":" + version
		}
		o = o.With(tree.NewString(name), path...)
	}
	return o, nil
}

func (i imageOverrider) changed(part string) string {
	return map[string]string{add: part + i.Value, replace: i.Value, remove: ""}[i.Operator]
}
